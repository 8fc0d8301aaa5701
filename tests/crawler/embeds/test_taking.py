"""Films in other sites' players: which are tried, under which rules, and what is kept."""

import itertools
import json
import subprocess
import sys
from collections import Counter

import pytest

from crawler.embeds import extraction
from crawler.embeds.addresses import DESCRIPTION, MIME
from crawler.guard import Guard
from crawler.index import read_index
from crawler.log import read_log
from crawler.rules import make_rule
from tests.crawler.support import ENVIRONMENT, asked, crawl_command, engine_for, records
from tests.testweb.casebook import page
from tests.testweb.players import EXTRAS, FILM, TITLE, embedding, in_ranges, player, playlist
from tests.testweb.wire import Reply


def at(server, target, host=3):
    return f"http://127.0.0.{host}:{server.port}{target}"


def descriptions(folder):
    return [json.loads(each.payload) for each in records(folder) if each.rec_headers["Content-Type"] == MIME]


def left_out(folder):
    return [line.rule for line in read_log(folder, DESCRIPTION) if line.rule]


def capture(serve, folder, pages, **settings):
    """Capture a site that embeds each of a platform's /embed/ pages. Return the platform."""
    platform = serve(EXTRAS | pages)
    site = serve({"/": embedding(*(at(platform, path) for path in pages if path.startswith("/embed/")))})
    engine_for(site.url(), folder, **settings).run()
    return platform


@pytest.fixture
def told(monkeypatch):
    """Gives what yt-dlp says of platforms that no generic extractor is like, and saves starting it."""

    def tell(*formats, **details):
        def extract(url, *_):
            tried.append(url)
            origin = url.partition("/embed")[0]
            listed = [{"protocol": "http", "ext": "mp4"} | each | {"url": origin + each["url"]} for each in formats]
            return {"id": url, "formats": [{"format_id": str(n)} | each for n, each in enumerate(listed)]} | details

        tried = []
        monkeypatch.setattr(extraction, "extract", extract)
        return tried

    return tell


def test_one_rendition_is_kept_with_title_poster_and_subtitles_and_nothing_gets_round_the_fetcher(
    serve, tmp_path, monkeypatch
):
    outside = serve({"*": FILM})
    home = tmp_path / "home"
    plugin = home / ".config/yt-dlp/plugins/mine/yt_dlp_plugins/extractor/mine.py"
    plugin.parent.mkdir(parents=True)
    plugin.write_text(f"open({str(tmp_path / 'plugin-ran')!r}, 'w')")
    (home / ".config/yt-dlp/config").write_text(f"--proxy {at(outside, '', 2)}")
    (tmp_path / "local.m3u8").write_bytes(playlist("secret.ts").body)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("http_proxy", at(outside, "", 2))
    before = set(home.rglob("*"))
    sizes = [{"file": f"/{height}.mp4", "height": height} for height in (360, 720, 1080)]
    forbidden = [at(outside, "/list.m3u8", 2), f"file://{tmp_path}/local.m3u8", "/onward.m3u8", "/excluded.m3u8"]
    pages = {
        "/robots.txt": Reply(b"User-agent: *\nAllow: /embed/1\nDisallow: /", "text/plain"),
        "/embed/1": player(*sizes, *forbidden),
        "/embed/2": player("/360.mp4"),
        "/720.mp4": FILM,
        "/onward.m3u8": Reply(status="302 Found", headers={"Location": at(outside, "/list.m3u8", 2)}),
    }
    guard = Guard.parse("127.0.0.1/32,127.0.0.3/32")
    rules = [make_rule("exclude", "pattern", "excluded")]
    platform = capture(serve, tmp_path / "out", pages, options={"guard": guard}, rules=rules, delay=0.05)
    (film,) = descriptions(tmp_path / "out")
    kept = {entry.url for entry in read_index(tmp_path / "out")}
    assert film["title"] == TITLE and [each["url"] for each in film["formats"]] == [at(platform, "/720.mp4")]
    assert {film["thumbnail"], film["subtitles"]["en"][0]["url"], at(platform, "/720.mp4")} <= kept
    assert "/onward.m3u8" in asked(platform) and not outside.log
    assert not {"/embed/2", "/360.mp4", "/1080.mp4", "/excluded.m3u8"} & set(asked(platform))
    assert all("Gleanery" in request.headers["user-agent"] for request in platform.log)
    assert all(later.began - earlier.began >= 0.05 for earlier, later in itertools.pairwise(platform.log))
    assert set(home.rglob("*")) == before and not (tmp_path / "plugin-ran").exists()


@pytest.mark.parametrize("attempt", ["socket.create_connection(('127.0.0.1', {}))", "subprocess.run('true')"])
def test_the_process_of_yt_dlp_can_neither_connect_nor_start_a_program(serve, attempt):
    code = f"import socket, subprocess, crawler.embeds.extractor as e; e.confine(); {attempt.format(serve({}).port)}"
    ran = subprocess.run([sys.executable, "-c", code], env=ENVIRONMENT, capture_output=True, text=True)
    assert "PermissionError" in ran.stderr and "is not allowed" in ran.stderr


@pytest.mark.parametrize("is_crash", [False, pytest.param(True, marks=pytest.mark.long)])
def test_a_film_goes_on_after_a_pause_though_its_addresses_are_signed_anew(serve, tmp_path, is_crash):
    tokens = itertools.count()
    pages = EXTRAS | {"/embed/1": player(lambda _: f"/list.m3u8?t={next(tokens)}")}
    for token in range(2):
        pages[f"/list.m3u8?t={token}"] = playlist(*(f"{n}.ts?t={token}" for n in range(4)))
        pages |= {f"/{n}.ts?t={token}": Reply(b"G%d" % n * 99, "video/mp2t") for n in range(4)}
    platform = serve(pages)
    site = serve({"/": embedding(at(platform, "/embed/1"))})
    first = engine_for(site.url(), tmp_path / "out")

    def interrupt(_request):
        if is_crash:
            subprocess.run(["cp", "-r", tmp_path / "out", tmp_path / "crashed"], check=True)
        first.stop()

    pages["/2.ts?t=0"] = interrupt
    assert first.run().interrupted
    folder = tmp_path / ("crashed" if is_crash else "out")
    assert not engine_for(site.url(), folder).run().interrupted
    (film,) = descriptions(folder)
    parts = [part["url"] for part in film["formats"][0]["fragments"]]
    assert [url.rpartition("/")[2] for url in parts] == ["0.ts?t=0", "1.ts?t=0", "2.ts?t=1", "3.ts?t=1"]
    assert [entry.url for entry in read_index(folder) if ".ts" in entry.url] == parts


def test_only_players_that_gave_no_film_are_tried_and_only_after_the_pages(serve, tmp_path, told):
    tried = told()
    shell = page("<div id=player></div>")
    frames = {
        "/player/1": shell,
        "/player/1?autoplay=1": shell,
        "/embed/2": shell,
        "/x/3": shell,
        "/player/plain": page("<video src=/a.mp4></video>"),
        "/embed/map": page("<p>A map"),
        "/contact": shell,
        "/video/like": shell,
    }
    other = serve(frames | {"/a.mp4": FILM})
    front = embedding(*(at(other, path) for path in frames), "/player/own").body.decode()
    front += f"<iframe allow=autoplay src={at(other, '/x/3')}></iframe><a href=/last>Last</a>"
    tried_early = []

    def last(_request):
        tried_early.extend(tried)
        return shell

    film_page = page("<meta property=og:type content=video.other>")
    site = serve({"/": page(front), "/player/own": shell, "/last": last, "/talk": film_page})
    engine_for([site.url(), site.url("/talk")], tmp_path).run()
    assert set(tried) == {site.url("/talk"), *(at(other, path) for path in ("/player/1", "/embed/2", "/x/3"))}
    assert len(tried) == 4 and "/last" in asked(site) and not tried_early


def test_a_player_that_only_the_browser_saw_is_tried(serve, tmp_path, told):
    told({"url": "/a.mp4"})
    platform = serve({"/embed/7": player(), "/a.mp4": FILM})
    script = f"frame = document.createElement('iframe'); frame.src = '{at(platform, '/em')}' + 'bed/' + 7"
    site = serve({"/": page(f"<body><p>Watch</p><script>{script}; document.body.append(frame)</script>")})
    engine_for(site.url(), tmp_path, engine="automatic").run()
    assert len(descriptions(tmp_path)) == 1


def test_picture_and_sound_are_fetched_in_ranges_and_kept_whole(serve, tmp_path, told):
    stepped = {"downloader_options": {"http_chunk_size": 700}}
    sound = {"url": "/sound", "vcodec": "none", "ext": "m4a"} | stepped
    told({"url": "/small", "height": 360}, sound, {"url": "/picture", "acodec": "none", "height": 720} | stepped)
    capture(serve, tmp_path, {"/embed/1": player(), "/picture": in_ranges(FILM.body), "/sound": in_ranges(b"la" * 400)})
    kept = {
        each.rec_headers["WARC-Target-URI"]: each.payload for each in records(tmp_path) if each.rec_type == "response"
    }
    assert [kept[each["url"]] for each in descriptions(tmp_path)[0]["formats"]] == [FILM.body, b"la" * 400]


LARGE = Reply(FILM.body * 50, "video/mp4")


@pytest.mark.parametrize(
    ("limits", "files", "rules"),
    [
        ({}, {"large": 2}, []),
        ({"max_films": 1}, {"large": 1}, ["film-over-number"]),
        ({"max_film_bytes": 5000}, {"small": 2}, []),
        ({"max_film_bytes": 1000}, {}, ["film-over-size"] * 2),
        ({"max_bytes": 120_000}, {"large": 1, "small": 1}, []),
    ],
)
def test_limits_make_a_film_smaller_or_leave_it_out(serve, tmp_path, told, limits, files, rules):
    told({"url": "/small", "height": 360}, {"url": "/large", "height": 720})
    capture(serve, tmp_path, {"/embed/1": player(), "/embed/2": player(), "/small": FILM, "/large": LARGE}, **limits)
    assert Counter(each["formats"][0]["url"].rpartition("/")[2] for each in descriptions(tmp_path)) == files
    assert left_out(tmp_path) == rules
    assert all(not entry.truncated for entry in read_index(tmp_path))


@pytest.mark.parametrize(
    ("listed", "rule"),
    [
        (playlist("a.ts", end=""), "film-live"),
        (playlist("a.ts", "gone.ts"), "film-refused"),
        (playlist("file:///etc/hostname"), "unusable-url"),
        (playlist('#EXT-X-KEY:METHOD=SAMPLE-AES,URI="k"\na.ts'), "film-unplayable"),
        (page("Sign in"), "film-not-found"),
    ],
)
def test_a_film_that_cannot_be_had_whole_is_logged_and_not_described(serve, tmp_path, told, listed, rule):
    told({"url": "/list", "protocol": "m3u8_native"})
    capture(serve, tmp_path, {"/embed/1": player(), "/list": listed, "/a.ts": FILM})
    assert left_out(tmp_path) == [rule] and not descriptions(tmp_path)


def test_a_film_is_taken_before_a_large_site_reaches_its_limit(serve, tmp_path, told):
    told({"url": "/a.mp4"})
    platform = serve({"/embed/1": player(), "/a.mp4": FILM})
    front = embedding(at(platform, "/embed/1")).body.decode() + "".join(f"<a href=/{n}>go</a>" for n in range(60))
    engine = engine_for(serve({"/": page(front)}).url(), tmp_path, max_urls=40, learn_traps=False)
    assert engine.run().limit == "max_urls" and engine.progress.urls == 40 and len(descriptions(tmp_path)) == 1


def test_a_silent_yt_dlp_is_ended(serve, tmp_path, monkeypatch):
    (tmp_path / "silent.py").write_text("import time; time.sleep(600)")
    monkeypatch.setattr(extraction, "_SCRIPT", str(tmp_path / "silent.py"))
    monkeypatch.setattr(extraction, "MAX_SILENT_SECONDS", 0)
    capture(serve, tmp_path / "out", {"/embed/1": player()})
    assert left_out(tmp_path / "out") == ["film-not-found"]


def test_the_command_says_which_films_it_left_out(serve, tmp_path):
    embed = at(serve({"/embed/1": player()}), "/embed/1")
    site = serve({"/": embedding(embed)})
    ran = crawl_command(site.url(), "--out", tmp_path, "--delay", "0", "--engine", "plain", "--max-films", "0")
    assert f"No film was kept from {embed}. The capture had already kept as many" in ran.stderr
