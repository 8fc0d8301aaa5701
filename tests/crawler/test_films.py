"""Streamed films: one whole rendition, with its sound and subtitles, within the limits."""

import math
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.fetcher import Fetcher
from crawler.links import Found, Memory, hls, read_links
from crawler.links.films import Films
from crawler.links.renditions import MAX_LIVE_PARTS, MAX_PARTS
from crawler.log import read_log
from tests.crawler.support import LOOPBACK, asked, engine_for, rules_in
from tests.testweb.casebook import js, page, redirect
from tests.testweb.films import HEIGHTS, MASTER, PART, dash_film, hls_film, mpd
from tests.testweb.wire import Reply

URL = "http://films.example/v/film.mpd"
NOW = datetime(2026, 3, 1, 12, tzinfo=UTC)
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def read(manifest):
    found = Found(URL)
    Films().read_manifest(manifest.encode(), NOW, found)
    return found


def files_of(manifest):
    return [url.removeprefix("http://films.example/v/") for url, _hop in read(manifest).links]


def track(inside, attributes='id="a" bandwidth="64"'):
    return f"<AdaptationSet><Representation {attributes}>{inside}</Representation></AdaptationSet>"


def folders_asked(server):
    return {target.split("/")[1] for target in asked(server) if target.endswith(".part")}


@pytest.mark.parametrize(("film", "name"), [(hls_film, "master"), (dash_film, "film")])
@pytest.mark.parametrize(
    ("limits", "height"),
    [({}, 720), ({"max_bytes": 3_000_000}, 360), ({"max_file_bytes": 500_000}, 180), ({"max_bytes": 90_000}, 180)],
)
def test_one_rendition_that_fits_is_taken_whole_with_sound_and_subtitles(serve, tmp_path, film, name, limits, height):
    pages = film()
    server = serve({"/": page(f'<video src="/{name}"></video>'), **pages})
    engine_for(server.url(), tmp_path, **limits).run()
    assert folders_asked(server) == {str(height), "en", "cy", "text"}
    wanted = [target for target in pages if target.split("/")[1] in folders_asked(server)]
    assert set(wanted) <= set(asked(server))
    assert len(asked(server)) == len(set(asked(server)))
    assert [line.url for line in read_log(tmp_path) if line.status != 200] == [server.url("/robots.txt")]


@pytest.mark.parametrize(
    "naming",
    [
        '{"sources": [{"src": "\\/master", "type": "application\\/x-mpegURL"}]}',
        'player({hlsUrl: "/master", dashboard: "/no"})',
        '{"stream": "/film.mpd?token=a\\u0026acl=/*"}',
    ],
)
def test_a_film_is_found_in_a_script_far_down_a_chain_of_embeds(serve, tmp_path, naming):
    pages = hls_film() | dash_film()
    pages["/film.mpd?token=a&acl=/*"] = pages["/film"]
    pages |= {"/": page('<iframe src="/a"></iframe>'), "/a": page('<iframe src="/b"></iframe>')}
    server = serve(pages | {"/b": page('<script src="/c.js"></script>'), "/c.js": js(naming)})
    engine_for(server.url(), tmp_path).run()
    assert "/720/5.part" in asked(server)
    assert "/no" not in asked(server)


def test_another_variant_is_taken_if_the_best_is_gone_and_a_redirect_does_not_hide_its_size(serve, tmp_path):
    pages = hls_film()
    del pages["/720/list"]
    pages |= {"/360/moved": pages["/360/list"], "/360/list": redirect("/360/moved")}
    server = serve({"/": page('<video src="/master"></video>'), **pages})
    engine_for(server.url(), tmp_path, max_file_bytes=500_000).run()
    assert folders_asked(server) == {"180", "en", "cy", "text"}


def test_a_variant_that_a_player_asked_for_is_not_taken_too_unless_it_is_the_one_that_fits(serve):
    server = serve(hls_film())
    fetcher = Fetcher(LOOPBACK, "test")
    memory = Memory(Films(max_film_bytes=1_500_000))

    def parts_after(target):
        exchange = fetcher.fetch(server.url(target))
        with exchange.body:
            return {url.split("/")[3] for url, _ in read_links(exchange, memory=memory).links if url.endswith(".part")}

    taken = [parts_after(target) for target in ("/master", "/360/list", "/180/list", "/720/list")]
    fetcher.close()
    assert taken == [set(), set(), set(), {"360"}]


def test_a_film_whose_parts_are_missing_or_larger_than_it_says_costs_little(serve, tmp_path):
    def film(name):
        return Reply(mpd(track(f'<SegmentTemplate media="{name}/$Number$" duration="1"/>'), "PT900S").encode())

    pages = {"/": page('<video src="/gone"></video><video src="/large"></video>')}
    pages |= {"/gone": film("g"), "/large": film("l")} | {f"/l/{n}": Reply(b"x" * 1000, PART.type) for n in range(901)}
    server = serve(pages)
    engine_for(server.url(), tmp_path, max_file_bytes=20_000).run()
    assert sum(target.startswith("/g/") for target in asked(server)) < 15
    assert sum(target.startswith("/l/") for target in asked(server)) == 20
    assert set(rules_in(tmp_path).values()) == {"film-missed", "film-too-large"}


@pytest.mark.parametrize(
    ("inside", "files"),
    [
        (
            '<SegmentTemplate initialization="$RepresentationID$/i" media="$Bandwidth%05d$-$Number%03d$$${x}"'
            ' startNumber="0" duration="4500" timescale="1000"/>',
            ["a/i", "00064-000$%7Bx%7D", "00064-001$%7Bx%7D", "00064-002$%7Bx%7D"],
        ),
        ('<SegmentTemplate media="$Number$" duration="1" startNumber="7" endNumber="8"/>', ["7", "8"]),
        (
            '<SegmentTemplate media="$Time$" presentationTimeOffset="100"><SegmentTimeline><S t="100" d="2" r="-1"/>'
            '<S t="104" d="1"/><S d="3" r="-1"/></SegmentTimeline></SegmentTemplate>',
            ["100", "102", "104", "105", "108"],
        ),
        (
            '<BaseURL>s/</BaseURL><SegmentList><Initialization sourceURL="i"/><SegmentURL media="1"/>'
            '<SegmentURL media="../2"/></SegmentList>',
            ["s/i", "s/1", "2"],
        ),
        ('<BaseURL>all</BaseURL><SegmentList><SegmentURL mediaRange="0-9"/><SegmentURL/></SegmentList>', ["all"]),
        ('<BaseURL> all </BaseURL><SegmentBase indexRange="9-99"><Initialization range="0-8"/></SegmentBase>', ["all"]),
    ],
)
def test_each_way_of_listing_segments_is_read(inside, files):
    assert files_of(mpd(track(inside), "PT10S")) == files


def test_periods_have_their_own_lengths_and_inherit_bases_and_templates():
    template = '<SegmentTemplate media="$RepresentationID$$Number$" duration="60"/>'
    manifest = f"""<d:MPD xmlns:d="urn:x" mediaPresentationDuration="P0Y0M0DT0H5M"><BaseURL>x/</BaseURL>
        <Period><BaseURL>1/</BaseURL>{template}{track("")}</Period>
        <Period start="PT2M" duration="PT1M">{template}{track('<SegmentTemplate startNumber="9"/>')}</Period>
        <Period>{track("<BaseURL>/v/3/</BaseURL>" + template)}</Period></d:MPD>"""
    assert files_of(manifest) == ["x/1/a1", "x/1/a2", "x/a9", "3/a1", "3/a2"]


def test_a_broadcast_gives_its_last_minutes():
    began = (NOW - timedelta(hours=10)).isoformat()
    listed = track('<SegmentTemplate media="$Number$" duration="10"/>')
    manifest = f'<MPD type="dynamic" availabilityStartTime="{began}"><Period>{listed}</Period></MPD>'
    assert files_of(manifest) == [str(number) for number in range(3589, 3601)]


@pytest.mark.parametrize(
    ("inside", "length", "most"),
    [
        ('<SegmentTemplate media="$Number$" duration="1"/>', "P9999Y", MAX_LIVE_PARTS),
        ('<SegmentTemplate media="$Number$" duration="1"/>', "", MAX_LIVE_PARTS),
        ('<SegmentTemplate media="$Number$" duration="1" timescale="99999999999"/>', "PT1H", MAX_PARTS),
        (
            '<SegmentTemplate media="same"><SegmentTimeline><S d="1" r="99999999999999"/></SegmentTimeline>'
            "</SegmentTemplate>",
            "PT1H",
            1,
        ),
    ],
)
def test_an_endless_film_is_cut_and_the_log_says_so(inside, length, most):
    found = read(mpd(track(inside), length))
    assert (len(found.links), found.notes) == (most, {"limit:film"})


def test_a_manifest_with_thousands_of_attributes_is_not_read():
    found = read(mpd(track("<BaseURL>all</BaseURL>", " ".join(f'a{n}="1"' for n in range(5000))), "PT1S"))
    assert (found.links, found.partial) == ({}, True)


@seeded
@given(
    st.lists(st.tuples(st.integers(1, 10**6), st.integers(0, 5)), min_size=1, max_size=6),
    st.integers(0, 10**15),
    st.integers(1, 12),
)
def test_a_timeline_gives_every_segment_once(entries, start, width):
    expected = []
    time = start
    for duration, repeats in entries:
        for _ in range(repeats + 1):
            expected.append(f"{len(expected) + 1:0{width}d}-{time}")
            time += duration
    listed = "".join(f'<S d="{d}" r="{r}"/>' for d, r in entries).replace("<S ", f'<S t="{start}" ', 1)
    template = f'<SegmentTemplate media="$Number%0{width}d$-$Time$"><SegmentTimeline>{listed}</SegmentTimeline>'
    assert files_of(mpd(track(template + "</SegmentTemplate>"), "PT1H")) == expected


@seeded
@given(st.integers(1, 300_000), st.integers(500, 20_000))
def test_numbered_segments_cover_the_whole_length(milliseconds, duration):
    template = f'<SegmentTemplate media="$Number$" duration="{duration}" timescale="1000"/>'
    assert len(files_of(mpd(track(template), f"PT{milliseconds / 1000:.3f}S"))) == math.ceil(milliseconds / duration)


def damaged(text):
    """A text with a few of its pieces replaced by awkward ones."""
    awkward = st.sampled_from(["", "0", "-1", "9" * 30, "1e9", '"', "$", "{", "<", "\n", "%0999d", "²", "://"])
    edits = st.lists(st.tuples(st.integers(0, len(text)), st.integers(0, 8), awkward), max_size=6)

    def edited(changes):
        result = text
        for at, length, piece in changes:
            result = result[:at] + piece + result[at + length :]
        return result

    return edits.map(edited)


@seeded
@given(damaged(dash_film()["/film"].body.decode()), damaged(MASTER))
def test_a_damaged_manifest_gives_a_bounded_list_of_web_addresses(manifest, playlist):
    found = read(manifest)
    Films().read_playlist(playlist, found)
    assert len(found.links) <= MAX_PARTS + 50
    assert all(url.startswith(("http://", "https://")) for url, _hop in found.links)


@seeded
@given(st.permutations(HEIGHTS), st.sets(st.sampled_from(HEIGHTS), min_size=1))
def test_a_master_playlist_can_be_narrowed_to_any_of_its_variants(order, kept):
    text = "#EXTM3U\r\n" + "".join(f"#EXT-X-STREAM-INF:RESOLUTION={h * 16 // 9}x{h}\r\n\r\n{h}\r\n" for h in order)
    assert hls.best_of(hls.variants_in(text)).reference == "720"
    narrowed = hls.variants_in(hls.with_only(text, set(map(str, kept))))
    assert [(each.reference, each.pixels) for each in narrowed] == [
        (str(h), h * 16 // 9 * h) for h in order if h in kept
    ]
