"""A site's remembered requests, in a later capture."""

import pytest

from crawler.asks import Ask, Kind
from crawler.capture.recall import anchors_in, renewed
from tests.crawler.browsing import Application, browsers, data  # noqa: F401
from tests.crawler.support import articles, asked, assert_sound, engine_for, rules_in
from tests.testweb.casebook import page


@pytest.mark.parametrize(
    ("markup", "request_", "old", "new"),
    [
        ('{"buildId":"%s","x":1}', "/_next/data/%s/team.json", "a1-B_c9Qz", "Zz_4-k"),
        ('e.u=n=>"chunk."+{7:"%s"}[n]+".js"', "/chunk.%s.js", "0a1b2c3d", "ffe1"),
        ("<meta name=version content='%s'>", "/tabs?v=%s&page=2", "6.4.12", "6.5"),
        ('var more = {"nonce":"%s"};', "/ajax?nonce=%s", "9f8e7d6c5b", "0123456789"),
    ],
)
def test_a_changing_value_is_taken_from_its_place_in_the_new_page(markup, request_, old, new):
    def ask(value):
        return Ask(1, "http://a.example" + request_ % value, headers={"x-token": value}, body=f"t={value}".encode())

    anchored = ask(old)._replace(anchors=anchors_in(markup % old, ask(old)))
    assert renewed(anchored, "<p>News</p>" + markup % new)._replace(anchors=()) == ask(new)
    assert renewed(anchored, "<p>Another design") == anchored


def test_each_is_made_once_under_todays_rules_and_a_pause_loses_none(serve, tmp_path):
    pages = articles(2) | {"/robots.txt": page("User-agent: *\nDisallow: /private")}
    server = serve(pages)
    targets = ["/1", "/extra", "/private", "/post/7/delete", "/gone"]
    remembered = [Ask(n, server.url(target), server.url("/lost"), Kind.PAGE) for n, target in enumerate(targets)]
    first = engine_for(server.url(), tmp_path, options={"remembered": remembered})
    pages["/extra"] = lambda request: first.stop() or page("<p>Extra")
    assert first.run().interrupted
    outcome = engine_for(server.url(), tmp_path, options={"remembered": remembered}).run()
    assert outcome.recalled == [(1, True), (2, False), (3, False), (4, False)]
    assert asked(server).count("/1") == 1 and set(rules_in(tmp_path).values()) == {"robots", "action"}


@pytest.mark.long
@pytest.mark.usefixtures("browsers")
def test_they_are_made_beside_a_browser(serve, tmp_path):
    pages = Application()
    pages["/api/hidden"] = data(text="Hidden")
    server = serve(pages)
    remembered = [
        Ask(1, server.url("/api/hidden"), server.url(), Kind.DATA),
        Ask(2, server.url("/api/query"), server.url("/lost"), Kind.DATA, "POST", {}, b'{"topic": "water", "page": 2}'),
    ]
    outcome = engine_for(server.url(), tmp_path, engine="automatic", options={"remembered": remembered}).run()
    assert outcome.recalled == [(1, True), (2, True)] and "/api/team" in asked(server)
    assert_sound(tmp_path)
