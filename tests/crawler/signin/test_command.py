"""Signing in with `gleanery crawl`, on a site whose links say in many ways that they act."""

import pytest

from tests.crawler.support import ENVIRONMENT, crawl_command
from tests.support.members import PASSWORD, USER, Club, html, written_to

ACTING = """
    <a href=/x/9f3><img src=/a.gif alt="Log out"></a> <a href=/u/bye>Goodbye</a> <a href=/q?z=1 title="Sign out">→</a>
    <a href=/k/1><i class="fa fa-sign-out"></i></a> <a href=/k/2 class=logout>archivist</a>
    <a href=/k/3 id=logout-link><svg></svg></a> <a href=/k/4><b></b></a> <a href=/k/4>Log out</a>
    <a href=/n/7/rm>Delete</a> <a href="/n?id=7&do=del">x</a> <a href=/n/8 data-method=delete>Bin</a>
    <a href=/n/9 onclick="return confirm('Sure?')">✖</a> <a href=/n/10 aria-label="Remove this note"><i></i></a>
    <a href=/n/11><i class="fa fa-trash"></i></a> <a href=/n/12><svg><use href="#icon-delete"/></svg></a>
    <a href=/n/13 title=Approve>✓</a>"""
READ = ("/bins", "/more", "/home")
READING = """
    <a href=/bins><i class="fa fa-trash"></i> Bin days</a> <a href=/more title="Next page">»</a>
    <a href=/home class=logged-out-too><img src=/a.gif></a>"""

LATER = """<body><script>document.body.insertAdjacentHTML("afterbegin", `<a href=${"/n/" + 14}
    onclick="event.preventDefault(); fetch(this.href)"><i class=icon-trash style=padding:9px></i></a>`)</script>"""


@pytest.mark.parametrize("engine", ["plain", pytest.param("automatic", marks=pytest.mark.long)])
def test_it_tries_once_changes_nothing_and_writes_no_secret(serve, tmp_path, engine):
    def echo(request, session):
        text = f"{ACTING}<a href=/notes/3?sid={session}>{session}</a> {request.headers['cookie']}"
        return html(text, **{"X-Echo": session})

    def crawl(folder, password):
        options = ("--out", tmp_path / folder, "--delay", 0, "--engine", engine, "--sign-in", "/door", "--user", USER)
        return crawl_command(url, *options, env=ENVIRONMENT | {"GLEANERY_SITE_PASSWORD": password})

    club = Club(pages=8, lasts=9, nav=f"<meta charset=utf-8>{ACTING}{READING}")
    club.private |= {"/notes/2": echo} | {path: f"Read at {path}" for path in READ}
    club.private["/notes/4"] = LATER
    url = serve(club).url()
    wrong = crawl("wrong", "not-this-one")
    assert wrong.returncode == 1 and "wrong password" in wrong.stderr and club.tries == ["not-this-one"]
    right = crawl("right", PASSWORD)
    written = written_to(tmp_path) + (right.stdout + right.stderr + wrong.stderr).encode()
    assert right.returncode == 0 and len(club.sessions) > 1 and not club.changes
    assert b"Secret minutes 7" in written and all(f"Read at {path}".encode() in written for path in READ)
    assert not [each for each in (*club.sessions, "ouvre", "not-this-one") if each.encode() in written]
