"""Steps that open or close something name it and ask, and never undo a colleague's save."""

import pytest

from access.models import Takedown
from access.policy import launches
from access.policy.permissions import details_of, permission_of
from tests.access.scene import days_ago
from tests.support.content_routes import STAMP, URL
from tests.support.forms import as_shown, confirm, question_of
from tests.support.stored import stored_capture

TAB = "/staff/collections/vote/access/"
NEW = TAB + "takedowns/new/"
ORDER = {"url": URL, "extent": "url", "reason": "Order 7"}
OPEN_POLICY = {"policy": "open", "notice_days": 30}
OPENINGS = {
    "an emptied embargo": (lambda s: s.embargo(days=36_000), "site", {"part": "embargo"}),
    "an answer taken back": (lambda s: s.answer("refused"), "site", {"part": "answer"}),
    "an override": (lambda s: s.answer("refused"), "site", {"part": "override", "override": 2, "override_reason": "x"}),
    "a policy": (lambda s: s.policy("opt-in"), TAB + "policy/", OPEN_POLICY),
    "the collection's embargo": (lambda s: s.policy("open", embargo_days=36_000), TAB + "policy/", OPEN_POLICY),
    "a launch": (lambda s: launches.undo_launch(s.collection, None), TAB + "launch/", {}),
    "answers in bulk": (lambda s: s.answer("refused"), TAB, {"action": "answer", "answer": "granted", "everything": 1}),
    "a lifted takedown": (lambda s: s.take_down(), TAB + "takedowns/", {"everything": 1}),
    "a blanket": (
        lambda s: s.policy("opt-in"),
        "/staff/collections/vote/notices/blanket-permissions/",
        {"domain": "penny.example", "answer": "granted", "source": "A law"},
    ),
}


@pytest.fixture
def curator(cast):
    return cast.client("curator")


@pytest.fixture
def is_public(replay):
    return lambda url=URL: replay.get(f"/web/{STAMP}id_/{url}").status_code == 200


@pytest.mark.parametrize(("close", "page", "sent"), OPENINGS.values(), ids=OPENINGS)
def test_a_step_that_opens_a_site_names_it_and_asks(scene, curator, is_public, close, page, sent):
    close(scene)
    events = scene.site.events.count()
    asked = curator.post(f"/staff/sites/{scene.site.pk}/access/" if page == "site" else page, sent)
    assert "Opens to the public (1) Placeholder, Penny" in question_of(asked)
    assert not is_public() and scene.site.events.count() == events
    assert confirm(asked).status_code == 302 and is_public()


def test_a_yes_does_not_cover_what_has_changed_since_the_question(scene, curator, is_public):
    asked = curator.post(TAB, {"action": "answer", "answer": "granted", "everything": 1})
    scene.answer("refused")
    assert "from “Refused” to “Public access granted”" in question_of(confirm(asked)) and not is_public()


@pytest.mark.both_databases
def test_the_question_names_other_sites_that_an_embargo_reaches(scene, curator, is_public):
    pages = {"http://paper.example/": "News", URL + "portrait": "Penny"}
    stored_capture(scene.add_site("http://paper.example/", "The Paper"), pages)
    asked = curator.post(f"/staff/sites/{scene.site.pk}/access/", {"part": "embargo", "embargo_until": days_ago(-3)})
    assert "pages or files in (1) The Paper" in question_of(asked)
    confirm(asked)
    assert not is_public(URL + "portrait") and is_public("http://paper.example/")
    assert "An embargo covers it" in curator.get("/staff/look-up/", {"url": URL + "portrait"}).text


def test_a_form_that_was_opened_earlier_keeps_a_colleagues_changes(scene, curator):
    page = f"/staff/sites/{scene.site.pk}/access/"
    site_page, policy_page = curator.get(page), curator.get(TAB + "policy/")
    scene.answer("refused").embargo(days=9).policy("opt-in")
    curator.post(page, as_shown(site_page, "answer") | {"part": "answer"})
    confirm(
        curator.post(page, as_shown(site_page, "embargo_days") | {"part": "embargo", "embargo_until": days_ago(-3)})
    )
    curator.post(TAB + "policy/", as_shown(policy_page, "policy") | {"notice_days": 5})
    permission = permission_of(scene.site)
    assert (permission.answer, permission.embargo_days, permission.embargo_until) == ("refused", 9, days_ago(-3))
    scene.collection.refresh_from_db()
    assert (scene.collection.policy, details_of(scene.collection).notice_days) == ("opt-in", 5)


@pytest.mark.parametrize("prefix", ["http://127.0.0.1:8000/web/2026*/", "127.0.0.1:8000/web/*/", "/web/2026*/"])
def test_a_calendars_address_takes_down_its_page(scene, is_public, prefix):
    assert scene.take_down(prefix + URL).url == URL and not is_public()


def test_a_takedown_that_covers_nothing_warns(scene, cast, curator):
    asked = curator.post(NEW, ORDER | {"url": URL + "mistyped"})
    assert "holds nothing here" in question_of(asked)
    text = confirm(asked, follow=True).text
    assert "covers nothing" in text and "Taken down" not in text
    sent = ORDER | {"collection": "vote", "captured_from": "2020-01-01"}
    assert cast.api("curator").post("/api/v1/takedowns/", sent, "application/json").json()["copies_covered"] == 0


def test_taking_down_a_front_page_warns_that_other_pages_stay(scene, curator):
    stored_capture(scene.site, {URL: "Front", URL + "news": "News"})
    assert "other pages stay public (1) Placeholder, Penny" in question_of(curator.post(NEW, ORDER))


@pytest.mark.both_databases
def test_a_double_click_makes_one_takedown(scene, cast, curator):
    for _click in range(2):
        cast.api("curator").post("/api/v1/takedowns/", ORDER | {"collection": "vote"}, "application/json")
    assert Takedown.objects.count() == 1
    asked = curator.post(NEW, ORDER | {"extent": "prefix"})
    assert [confirm(asked).status_code for _click in range(2)] == [302, 302] and Takedown.objects.count() == 2


def test_the_api_names_the_sites_that_a_policy_or_a_launch_opens_and_closes(scene, cast):
    api, ids = cast.api("curator"), [scene.site.pk]
    closed = api.post("/api/v1/collections/vote/launch/", {"dark": True}, "application/json").json()
    opened = api.post("/api/v1/collections/vote/launch/", {}, "application/json").json()
    strict = api.patch("/api/v1/collections/vote/policy/", {"policy": "opt-in"}, "application/json").json()
    effects = [(reply["sites_opened"], reply["sites_closed"]) for reply in (closed, opened, strict)]
    assert effects == [([], ids), (ids, []), ([], ids)]
