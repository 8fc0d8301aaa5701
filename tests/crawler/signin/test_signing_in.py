"""Signing in without a browser."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from html import escape
from urllib.parse import quote, quote_plus

import pytest

from crawler.http import sockets
from crawler.http.shared_cache import SharedCache
from tests.crawler.support import ENVIRONMENT, asked, assert_sound, crawl_command, records, rules_in
from tests.crawler.test_fetcher import certified
from tests.support.members import FIELDS, PASSWORD, USER, Club, html, redirect, written_to
from tests.testweb.casebook import ADDRESSES, GIF
from tests.testweb.wire import Reply


def assert_whole(folder, pages=4):
    stored = written_to(folder)
    assert all(f"Secret minutes {n}.".encode() in stored for n in range(pages))
    responses = [each for each in records(folder) if each.rec_type == "response"]
    pages = [each for each in responses if "robots" not in each.rec_headers["WARC-Target-URI"]]
    assert {each.http_headers.get_statuscode() for each in pages} == {"200"}
    assert b"Strangers" not in stored
    assert all(each.rec_headers["WARC-Signed-In"] for each in responses)
    assert_sound(folder)


def assert_no_secret(folder, club):
    stored = written_to(folder)
    assert club.sessions and not [each for each in (*club.sessions, "s3same", "ouvre") if each.encode() in stored]


@pytest.mark.parametrize(
    "fields",
    [
        FIELDS,
        "<label>Mail <input name=q1></label><button>Next</button>",
        f"{FIELDS}</form><form action=/contact><div class=captcha></div>",
        f'{FIELDS}<input name=email style="display: none"><input type=checkbox name=remember>',
    ],
    ids=["hidden token", "two steps", "another form's CAPTCHA", "trap for robots"],
)
def test_the_form_is_filled_in_once(serve, member, tmp_path, fields):
    club = Club(fields=fields)
    outcome = member(serve(club)).run()
    assert (outcome.sign_in, outcome.problem, club.tries, club.changes) == ("confirmed", "", [PASSWORD], [])
    assert_whole(tmp_path / "out")
    assert_no_secret(tmp_path, club)


@pytest.mark.parametrize("nav", ["<a href=/bye>Sign out</a>", ""], ids=["with a sign-out link", "without"])
@pytest.mark.parametrize("wall", ["redirect", "401", "403", "404", "form", "teaser"])
def test_what_came_while_signed_out_is_fetched_again(serve, member, tmp_path, wall, nav):
    club = Club(pages=9, wall=wall, lasts=5, nav=nav)
    assert member(serve(club)).run().sign_in == "confirmed"
    assert len(club.tries) > 1
    assert_whole(tmp_path / "out", 9)
    assert_no_secret(tmp_path, club)


def test_a_page_that_is_closed_to_members_too_costs_no_sign_in(serve, member, tmp_path):
    club = Club()
    club.private["/notes/1"] = lambda *_: html("For the committee", "403 Forbidden")
    assert member(serve(club)).run().sign_in == "confirmed"
    assert len(club.tries) == 1 and b"For the committee" in written_to(tmp_path)


def test_an_unrecognised_way_out_is_left_out(serve, member, tmp_path):
    club = Club()
    club.private["/notes/1"] = lambda _request, session: club.sessions.update({session: 0}) or redirect("/door")
    server = serve(club)
    assert member(server).run().sign_in == "confirmed"
    assert rules_in(tmp_path / "out")[server.url("/notes/1")] == "sign-out"
    assert b"Secret minutes 3" in written_to(tmp_path)


def wrong_password(club):
    club.password = "another"


def silently_wrong(club):
    club["/"] = html("Welcome, all. <a href=/notes/1>Minutes</a>")
    club["/door"] = lambda r: club.form() if r.method == "GET" else club.tries.append(1) or redirect("/")


def second_factor(club):
    code = html("<form method=post><input name=c autocomplete=one-time-code></form>")
    club["/door"] = lambda r: club.form() if r.method == "GET" else club.tries.append(1) or code


def server_error(club):
    club["/door"] = lambda r: club.form() if r.method == "GET" else club.tries.append(1) or html("", "503 Busy")


def with_fields(fields):
    return lambda club: setattr(club, "fields", fields)


@pytest.mark.parametrize(
    ("spoil", "failure", "tries"),
    [
        (wrong_password, "wrong-password", 1),
        (silently_wrong, "wrong-password", 1),
        (second_factor, "second-factor", 1),
        (server_error, "unanswered", 1),
        (with_fields(f"{FIELDS}<div class=g-recaptcha data-sitekey=1></div>"), "captcha", 0),
        (with_fields(f"{FIELDS}<label for=x>What is 3 + 4?</label><input id=x name=x>"), "captcha", 0),
        (with_fields(f"{FIELDS}</form><img src=/p.png alt=CAPTCHA>"), "captcha", 0),
        (with_fields(f"{FIELDS}<input type=hidden name=captcha-answer>"), "captcha", 0),
        (with_fields(f"{FIELDS}<input name=branch required>"), "form-changed", 0),
        (with_fields("<button>Use your passkey</button>"), "form-changed", 0),
        (lambda club: club.update({"/door": html("Gone", "404 Not Found")}), "form-changed", 0),
    ],
)
def test_bad_input_gets_one_try_however_many_captures_follow(serve, member, tmp_path, spoil, failure, tries):
    club = Club()
    spoil(club)
    server = serve(club)
    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(lambda name: member(server, name).run(), "ab"))
    outcomes.append(member(server, "later").run())
    assert {(each.sign_in, each.limit, each.interrupted) for each in outcomes} == {(failure, "sign-in-failed", False)}
    assert len(club.tries) == tries and not outcomes[0].seeds[0].captured
    assert b"ouvre" not in written_to(tmp_path)


def test_a_password_that_changes_midway_gets_one_try_and_the_rest_is_kept(serve, member):
    club = Club(pages=9, lasts=5)
    club.private["/notes/0"] = lambda *_: wrong_password(club) or html(club.nav)
    outcome = member(serve(club)).run()
    assert (outcome.sign_in, len(club.tries)) == ("wrong-password", 2)
    assert outcome.seeds[0].captured and outcome.left and "wrong password" in outcome.problem


def test_a_form_that_needs_a_browser_may_be_tried_again(serve, member):
    club = Club()
    club["/door"] = html("<div id=root></div><script src=/app.js></script>")
    server = serve(club)
    assert member(server).run().sign_in == "needs-browser"
    del club["/door"]
    assert member(server, "later").run().sign_in == "confirmed"


@pytest.mark.parametrize("way", ["action", "307"])
def test_the_password_goes_to_no_other_host(serve, member, way):
    club = Club()
    server = serve(club)
    other = server.url("/door", ADDRESSES[1])
    if way == "action":
        club["/door"] = html(f"<form method=post action={other}>{FIELDS}</form>")
    else:
        club["/door"] = lambda r: club.form() if r.method == "GET" else html("", "307 Moved", Location=other)
    assert member(server).run().sign_in == "other-host"
    assert {request.host for request in server.log} == {ADDRESSES[0]}


def test_echoed_secrets_are_masked_and_addresses_with_them_still_work(serve, member, tmp_path):
    club = Club()
    server = serve(club)
    picture = server.url("/pixel.gif", ADDRESSES[1])
    spellings = f"{escape(PASSWORD)} {quote(PASSWORD)} {quote_plus(PASSWORD)} {json.dumps(PASSWORD)} {PASSWORD}"

    def echo(request, session):
        text = f"{club.nav}Echo {spellings} <a href=/notes/9?v={session}>On</a><img src={picture}?v={session}>"
        reply = html(text, **{"Content-Encoding": "gzip", "X-Seen": request.headers["cookie"]})
        reply.sent = gzip.compress(reply.body)
        return reply

    def rotate(_request, session):
        club.sessions[session] = 0
        new = club.grant()
        return html(f"{club.nav}{'padding ' * 30_000}{new}", **{"Set-Cookie": f"club={new}; Path=/"})

    club.private |= {"/notes/0": echo, "/notes/1": rotate}
    club.private["/notes/9"] = lambda request, session: html(f"{club.nav}Matches: {request.target.endswith(session)}")
    club["/pixel.gif"] = Reply(GIF, "image/gif", headers={"Cache-Control": "max-age=9999"})
    member(server, options={"cache": SharedCache(tmp_path / "cache")}).run()
    stored = written_to(tmp_path)
    assert b"Echo hidden" in stored and b"Matches: True" in stored and len(club.tries) == 1
    assert_no_secret(tmp_path, club)
    assert_sound(tmp_path / "out")
    elsewhere = repr([request for request in server.log if request.host != ADDRESSES[0]])
    assert "pixel.gif" in elsewhere and not any(each in elsewhere for each in (*club.sessions, "cookie"))
    assert not written_to(tmp_path / "cache")


def test_cookies_survive_a_pause(serve, member, tmp_path):
    club = Club()
    server = serve(club)
    engine = member(server)
    club["/notes/1"] = lambda request: engine.stop() or club.answer(request)
    assert engine.run().interrupted
    assert_no_secret(tmp_path, club)
    assert not member(server).run().interrupted
    assert len(club.tries) == 1
    assert_whole(tmp_path / "out")


def test_a_pause_while_the_password_is_under_way_is_the_one_try(serve, member):
    club = Club()
    wrong_password(club)
    server = serve(club)
    engine = member(server)
    club["/door"] = lambda request: (request.method == "POST" and engine.stop()) or club.answer(request)
    engine.run()
    assert member(server, "later").run().limit == "sign-in-failed"
    assert len(club.tries) == 1


@pytest.mark.parametrize("wall", ["redirect", "403", "form"])
def test_pasted_cookies_work_until_they_expire(serve, member, tmp_path, wall):
    club = Club(wall=wall, lasts=9)
    server = serve(club)
    cookies = f"Cookie: theme=dark; club={club.grant()}"
    assert member(server, cookies=cookies).run().sign_in == "confirmed"
    assert_whole(tmp_path / "out")
    midway = member(server, "second", cookies=cookies).run()
    assert midway.sign_in == "cookies-expired" and midway.seeds[0].captured
    requests = len(server.log)
    assert member(server, "third", cookies=cookies).run().sign_in == "cookies-expired"
    assert len(server.log) == requests and b"Strangers" not in written_to(tmp_path)
    assert_no_secret(tmp_path, club)


def test_expired_cookies_are_noticed_behind_a_public_front_page(serve, member):
    club = Club()
    club["/"] = html("Welcome, all. <a href=/notes/1>Minutes</a>")
    assert member(serve(club), cookies="club=0123456789abcdefgh").run().sign_in == "cookies-expired"


def test_cookies_that_make_no_difference_are_reported(serve, member):
    outcome = member(serve({"/": html("Welcome, all.")}), cookies="club=0123456789abcdefgh").run()
    assert outcome.sign_in == "unconfirmed" and "No page looked different" in outcome.problem


def test_no_link_that_acts_is_followed(serve, member):
    club = Club()
    club.private["/notes/0"] = """<a href=/posts/7/close>Close</a> <a href="/p?id=7&action=publish">Go</a>
        <a href=/x7>Abmelden</a> <a href=/admin/>Desk</a> <img src=/account/logout> <a href=/t/7>Mark as read</a>
        <script>const later = "/api/tidy/all"</script> <a href=/notes/8>Old minutes</a> <a href=/door>Door</a>"""
    club.private["/notes/8"] = lambda *_: redirect("/session/signout")
    server = serve(club)
    member(server).run()
    assert club.changes == [] and "/notes/8" in asked(server) and asked(server).count("/door") == 2


def test_from_the_terminal(serve, tmp_path):
    club = Club()
    server = serve(club)
    command = (server.url(), "--delay", "0", "--engine", "plain", "--sign-in", "/door", "--user", USER, "--out")
    done = crawl_command(*command, tmp_path / "out", env=ENVIRONMENT | {"GLEANERY_SITE_PASSWORD": PASSWORD})
    assert done.returncode == 0, done.stderr
    assert_whole(tmp_path / "out")
    assert_no_secret(tmp_path, club)
    assert not (tmp_path / "out/session").exists()
    done = crawl_command(*command, tmp_path / "bad", env=ENVIRONMENT | {"GLEANERY_SITE_PASSWORD": "mistaken"})
    assert done.returncode == 1 and "wrong password" in done.stderr and "mistaken" not in done.stderr


@pytest.mark.parametrize("is_trusted", [True, False])
def test_secrets_go_only_where_the_certificate_vouches(serve, member, tmp_path, monkeypatch, is_trusted):
    club = Club()
    server = serve(club, tls=certified(tmp_path, "localhost", 30))
    server.url = partial(server.url, address="localhost")
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
    sockets._context.cache_clear()
    outcome = member(server).run()
    sockets._context.cache_clear()
    assert (outcome.sign_in, bool(server.log)) == ("confirmed" if is_trusted else "unreachable", is_trusted)
    assert ("certificate" in outcome.problem) != is_trusted
