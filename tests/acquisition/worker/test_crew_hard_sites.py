"""Signing in, steps and films, when the capture runs in a crawl process."""

import pytest

from collection.sites.credentials import set_password
from crawler.embeds.addresses import MIME
from crawler.steps import make_steps
from tests.acquisition.dispatching import ask, until, workers  # noqa: F401
from tests.acquisition.worker.test_crew import processes  # noqa: F401
from tests.crawler.browsing import browsers  # noqa: F401
from tests.crawler.test_pressing import scripted
from tests.support import make
from tests.support.members import PASSWORD, USER, Club, html, written_to
from tests.testweb.players import EXTRAS, FILM, player
from tests.testweb.podcasts import episode, rss
from tests.testweb.wire import NOT_FOUND, Reply, Server


@pytest.mark.long
@pytest.mark.usefixtures("browsers")
def test_a_member_takes_steps_a_film_and_a_feed_and_no_secret_gets_out(
    collection,
    web,
    workers,  # noqa: F811
    processes,  # noqa: F811
    settings,
    monkeypatch,
):
    monkeypatch.setenv("GLEANERY_BROWSERS", "1")
    films = EXTRAS | {"/embed/1": player("/a.mp4"), "/a.mp4": FILM}

    def answer(request):
        reply = films.get(request.target, NOT_FOUND)
        return reply(request) if callable(reply) else reply

    platform = Server(["127.0.0.3"], 0, answer)
    embed = platform.url("/embed/1", "127.0.0.3")
    club = Club(pages=1)
    form = "<form action=/find><input type=hidden name=s value={}><input name=q aria-label=Search></form>"
    more = f"<iframe src={embed}></iframe><link rel=alternate type=application/rss+xml href=/feed>"
    club.private |= {
        "/": lambda _, session: scripted(club.nav + form.format(session) + more),
        "/find": lambda _, session: html(f"{club.nav}Three merlots for {session}"),
        "/feed": lambda _, session: rss(episode(session, f"/1.mp3?s={session}")),
        "/1.mp3": lambda _, session: Reply(b"ID3 for members", "audio/mpeg"),
    }
    site = make.approved_site(collection, web(club).url())
    set_password(site, USER, PASSWORD, None, sign_in_page="/door")
    steps = make_steps([{"action": "enter", "target": "Search", "text": "merlot"}])
    capture = ask(collection, site.url, site=site, steps=steps)
    with platform:
        until(workers(), capture, 90, state="finished")

    assert processes and capture.staff_only and capture.resources.filter(mime=MIME)
    written = written_to(settings.CAPTURES_DIR) + written_to(settings.SESSIONS_DIR)
    assert b"Three merlots" in written and b"ID3 for members" in written
    assert not [secret for secret in (*club.sessions, "ouvre") if secret.encode() in written]
    assert len(club.tries) == 1 and set(club.changes) <= {"/favicon.ico", "/sitemap.xml", "/feed.xsl"}
    assert not [request for request in platform.log if "club=" in request.headers.get("cookie", "")]
