from datetime import date, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.test import RequestFactory

from access.models import Level
from access.policy import permissions
from access.policy.decision import PUBLIC, visible_resources
from access.policy.statements import statement_of
from access.policy.viewers import READING_ROOM, viewer_of
from acquisition.captures.blockers import blocked
from collection.models import Site
from collection.profiles import Profile
from collection.sites.merge import merge_sites
from collection.sites.seeds import add_seed
from tests.access.scene import days_ago
from tests.support.content_routes import URL
from tests.support.stored import ELECTION_DAY, stored_capture


@pytest.fixture
def hidden(scene):
    """`hidden(urls, change)`: those of the URLs, captured as part of a newspaper's site, that the change closes."""

    def find(urls, change):
        stored_capture(scene.add_site("http://paper.example/"), dict.fromkeys(["http://paper.example/", *urls], "x"))
        change()
        return set(urls) - set(visible_resources(PUBLIC).values_list("url", flat=True))

    return find


@pytest.mark.parametrize(
    ("seed", "scope", "closed", "spared"),
    [
        ("http://sam.example/home/", "host", ["https://www.sam.example/a.gif"], ["http://sam.example.org/"]),
        ("http://sam.example/", "host", ["http://sam.example/?a"], ["http://x.sam.example/", "http://sam.example:81/"]),
        ("http://a.sam.org/", "domain", ["http://sam.org/", "http://b.c.sam.org/"], ["http://samuel.org/"]),
        (
            "http://uni.example/~smith/index.html",
            "directory",
            ["http://uni.example/%7Esmith", "http://uni.example/~Smith/cv.pdf", "http://uni.example/~smith?x=1"],
            ["http://uni.example/~smithson/", "http://uni.example/~smith-2", "http://uni.example/"],
        ),
        (
            "https://twitter.com/smith",
            "host",
            ["https://x.com/Smith/status/1", "https://twitter.com/smith?lang=en"],
            ["https://twitter.com/smithson", "https://twitter.com/"],
        ),
        (
            "https://www.facebook.com/profile.php?id=7",
            "host",
            ["https://facebook.com/profile.php?fref=a&id=7&sk=b"],
            ["https://facebook.com/profile.php?id=71", "https://facebook.com/profile.php?uid=7"],
        ),
    ],
)
def test_a_refusal_hides_the_owners_urls_in_other_sites_and_no_others(scene, hidden, seed, scope, closed, spared):
    site = scene.add_site(seed)
    Site.objects.filter(pk=site.pk).update(profile=Profile(scope=scope))
    assert hidden(closed + spared, lambda: scene.answer("refused", site)) == set(closed)


def test_a_refusal_follows_new_seeds_and_redirects_but_not_into_anothers_site(scene, hidden):
    def change():
        scene.answer("refused")
        add_seed(scene.site, "http://second.example/", None)
        stored_capture(scene.site, {"http://host.example/penny/": "moved"})
        stored_capture(scene.site, {"http://paper.example/": "sold"})

    closed = ["http://second.example/a", "http://host.example/penny/a"]
    assert hidden([*closed, "http://host.example/", "http://paper.example/a"], change) == set(closed)


def test_an_override_on_one_site_does_not_open_another_owners_urls(scene, hidden):
    def change():
        scene.answer("refused").override(Level.PUBLIC, Site.objects.get(url="http://paper.example/"))

    assert hidden([URL + "portrait.jpg"], change)
    scene.answer("")
    assert visible_resources(PUBLIC).filter(url=URL + "portrait.jpg").exists()


@pytest.mark.parametrize(
    ("typed", "details", "closed"),
    [
        ("a.example/news", {}, {"news/"}),
        ("http://127.0.0.1:8000/web/20021105120000/http://a.example/news/1", {}, {"news/1"}),
        ("a.example/news/", {"extent": "prefix"}, {"news/", "news/1", "news?page=2"}),
        ("a.example/news/*", {"captured_until": date(2002, 11, 5)}, {"news/", "news/1", "news?page=2"}),
        ("a.example/news/*", {"captured_until": date(2002, 11, 4)}, set()),
        ("*.a.example", {"captured_from": date(2002, 11, 5)}, {"news/", "news/1", "news?page=2", "newsletter"}),
    ],
)
def test_takedowns_by_url_prefix_and_date(scene, hidden, typed, details, closed):
    urls = [f"http://a.example/{path}" for path in ("news/", "news/1", "news?page=2", "newsletter")]
    assert hidden(urls, lambda: scene.take_down(typed, **details)) == {f"http://a.example/{path}" for path in closed}
    assert Site.objects.filter(events__kind="takedown").count() == bool(closed)


def test_a_rolling_embargo_opens_each_capture_at_a_midnight(scene, monkeypatch):
    scene.embargo(days=10)
    for days, is_open in [(10, False), (11, True)]:
        monkeypatch.setattr("access.policy.rules.today", lambda days=days: ELECTION_DAY.date() + timedelta(days))
        assert visible_resources(PUBLIC).exists() == is_open


@pytest.mark.parametrize(
    ("peer", "forwarded", "is_in"),
    [
        ("192.0.2.7", "", True),
        ("::ffff:192.0.2.7", "", True),
        ("10.0.0.1", "192.0.2.7", True),
        ("10.0.0.1", "198.51.100.1, 192.0.2.7, 10.0.0.1", True),
        ("198.51.100.1", "192.0.2.7", False),
        ("10.0.0.1", "192.0.2.7, 198.51.100.1", False),
        ("10.0.0.1", "192.0.2.7, unknown", False),
        ("192.0.2.7", "198.51.100.1", False),  # a proxy in the room's network, which nobody has listed
        ("", "", False),
    ],
)
def test_only_trusted_proxies_can_place_a_reader_in_the_reading_room(peer, forwarded, is_in):
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    assert viewer_of(request) == (READING_ROOM if is_in else PUBLIC)


def test_opt_in_can_forbid_capture_until_the_owner_agrees(scene):
    ids = [scene.site.pk]
    assert not blocked(ids) and scene.policy("opt-in") and not blocked(ids)
    scene.policy("opt-in", capture_needs_permission=True)
    assert "only with its owner's permission" in blocked(ids)[scene.site.pk]
    assert scene.answer("refused") and blocked(ids)
    assert scene.answer("reading-room") and not blocked(ids)


@pytest.mark.parametrize("keeps_the_refuser", [True, False])
def test_the_more_restrictive_survives_a_merge(scene, hidden, keeps_the_refuser):
    refuser = scene.add_site("http://refuser.example/")
    scene.answer("granted").override(Level.PUBLIC).embargo(days=5).answer("refused", refuser)
    merged, kept = (scene.site, refuser) if keeps_the_refuser else (refuser, scene.site)
    urls = [URL + "a", "http://refuser.example/a"]
    assert hidden(urls, lambda: merge_sites(merged, kept, None)) == set(urls)
    permission = permissions.permission_of(kept)
    assert (permission.answer, permission.override, permission.embargo_days) == ("refused", None, 5)


def test_changes_land_on_the_timeline_once_and_bad_ones_not_at_all(scene, cast):
    ids, curator = [scene.site.pk], cast.user("curator")
    assert [permissions.record_answer(ids, "granted", curator, source="A letter") for _ in range(2)] == [1, 0]
    assert [permissions.record_notice(ids, days_ago(days), None, first_only=True) for days in (9, 2)] == [1, 0]
    for bad in (
        lambda: permissions.record_answer(ids, "perhaps", None),
        lambda: permissions.record_notice(ids, days_ago(-1), None),
        lambda: permissions.set_override(ids, Level.PUBLIC, " ", None),
        lambda: permissions.set_embargo(ids, None, days=10**9),
        lambda: scene.take_down(captured_from=days_ago(1), captured_until=days_ago(2)),
        lambda: scene.take_down("not an address"),
    ):
        with pytest.raises(ValidationError):
            bad()
    notice, answer = scene.site.events.all()[:2]
    assert notice.kind == "notice" and answer.actor == curator
    assert answer.text == "The owner's answer: Public access granted (A letter)"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda s: s.answer("refused"), "Closed at the request of the site's owner"),
        (lambda s: s.policy("legal-deposit"), "Open only in the reading room"),
        (lambda s: s.policy("opt-out").notice(1), "while the site's owner considers our notice"),
        (lambda s: s.embargo(until=date(2999, 1, 2)), "Under embargo until 2 January 2999"),
        (lambda s: s.embargo(days=36_000), "Each capture opens after 36000 days"),
        (lambda s: s.take_down(), "Closed by the archive"),
    ],
)
def test_a_restricted_sites_record_stays_public_states_its_condition_and_has_no_link(scene, reader, change, words):
    change(scene)
    assert words in statement_of(scene.site)
    page = reader.get(scene.site.record.get_absolute_url())
    assert words.replace("'", "&#x27;") in page.text and "/web/2" not in page.text and "/web/*" not in page.text
    assert "Placeholder, Penny" in reader.get("/collections/vote/").text
