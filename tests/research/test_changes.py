"""What changed, as a reader of the API and the pages learns it."""

import random
from datetime import date

import pytest
from django.test import Client
from lxml import etree

from access.policy import takedowns
from access.policy.decision import PUBLIC
from access.policy.viewers import READING_ROOM, Viewer
from access.policy.withholding import set_withheld
from acquisition.captures.deletion import delete_captures, undo_deletion
from acquisition.captures.trial_captures import discard_test
from acquisition.models import Capture
from acquisition.signals import capture_patched
from catalog.records.publication import publish_collection
from catalog.tasks import refresh_records
from collection.sites.merge import merge_sites
from crawler.content.renderings import Rendering
from preservation.erasure import orders
from preservation.stores.rounds import look_after_stores
from qa.checks.runner import check_waiting
from research.changes import additions, comparisons, lists, timelines, versions
from research.changes.rows import changes_of
from research.changes.tasks import catch_up, review_wordings
from research.changes.visible import visible_changes
from research.models import CaptureSummary, Change, StaleSite, Wording
from tests.catalog.texts import pdf
from tests.support import make
from tests.support.stored import ELECTION_DAY, moved, stored_capture
from tests.testweb.casebook import page
from tests.testweb.wire import NOT_FOUND, Reply

URL = "http://penny.example/"
reader = Client(headers={"host": "localhost:8000"})


@pytest.fixture
def site(collection):
    made = make.approved_site(collection, URL, "Placeholder, Penny", "candidate", office="House")
    publish_collection(collection, None)
    return made


def on(day, site, text, **others):
    """A capture on a day of November 2002."""
    pages = {URL: f"<title>Penny</title><nav>Day{'s' * day}</nav><p>{text}<p>{day} November 2002. Visitors: {day}71"}
    return stored_capture(site, pages | {URL + name: each for name, each in others.items()}, moment(day))


def moment(day):
    return ELECTION_DAY.replace(day=day)


def api(route, **parameters):
    catch_up()
    return reader.get(f"/api/v1/changes/{route}/", parameters).json()


def listed(site, **parameters):
    """Each change's kind, path and days."""
    results = api("pages", site=site.pk, **{"order": "oldest"} | parameters)["results"]
    return [(each["kind"], each["url"].split("/", 3)[3], *days_of(each)) for each in results]


def days_of(change):
    return int(change["previous_at"][8:10]), int(change["at"][8:10])


def everything_shown(site):
    catch_up()
    own = f"/sites/{site.pk}/changes/"
    addresses = ["/collections/vote/changes/", "/collections/vote/changes/feed.xml", own, f"{own}feed.xml"]
    addresses += [f"{own}phrase/?phrase={word}" for word in ("oppose", "secret", "support")]
    addresses += [f"/changes/history/?url={URL}", f"/api/v1/changes/history/?url={URL}"]
    addresses += [f"/changes/comparison/?url={URL}&old=20021101120000&new=200211{day:02}120000" for day in (2, 3, 4)]
    return {address: reader.get(address).text for address in addresses}


def test_a_history_marks_the_captures_whose_text_changed(site):
    for day, text in enumerate(["I oppose the dam", "I oppose the dam", "I support the dam"], 1):
        on(day, site, text)
    captures = api("history", url=URL)["captures"]
    assert [each["change"] and each["change"]["kind"] for each in captures] == ["first", None, "rewritten"]
    compared = api("comparison", url=URL, old=captures[2]["timestamp"], new=captures[0]["timestamp"])
    runs = [(run["side"], run["text"]) for each in compared["passages"] for run in each["runs"]]
    assert [run for run in runs if run[0] != "same"] == [("old", "oppose"), ("new", "support")]
    (row,) = changes_of(PUBLIC, site.collection)
    assert (row.text_removed, row.text_added, row.previous_at) == ("I oppose the dam", "I support the dam", moment(2))
    assert not list(changes_of(PUBLIC, site.collection, keys=["example,other)/"]))


@pytest.mark.both_databases
def test_changes_are_ranked_and_narrowed_by_period_kind_and_facet(site, monkeypatch):
    other = make.approved_site(site.collection, "http://sam.example/", "Sample, Sam", "candidate", office="Senate")
    publish_collection(site.collection, None)
    on(1, site, "Tea", old="An old promise", new=NOT_FOUND, away="Here", file=pdf("We oppose the dam"))
    on(2, site, "Tea and cake", old=NOT_FOUND, new="A new and much longer promise", away=moved(URL), late="Unlinked")
    on(3, site, "Tea and cake", file=pdf("We support the dam"), old=Reply(b"Sorry", status="503 Busy"))
    for day in (1, 5):
        pages = {"http://sam.example/": "Tolls " * day, "http://adverts.example/": "Buy " * 50 * day}
        stored_capture(other, pages, moment(day))
    refresh_records()
    assert listed(site, order="amount") == [
        ("added", "new", 1, 2),
        ("removed", "old", 1, 2),
        ("rewritten", "file", 1, 3),
        ("rewritten", "", 1, 2),
        ("removed", "away", 1, 2),
    ]
    assert listed(site, since="3 Nov 2002") == listed(site, kind="rewritten", until="2002-11")[1:]
    assert api("pages", collection="vote")["count"] == 6
    assert api("pages", collection="vote", type="candidate", **{"by-office": "Senate"})["count"] == 1
    feed = etree.fromstring(reader.get("/collections/vote/changes/feed.xml?type=candidate&by-office=Senate").content)
    assert [title.text for title in feed.findall("{*}entry/{*}title")] == [
        "Rewritten: http://sam.example/ (Sample, Sam)"
    ]
    monkeypatch.setattr(lists, "MAX_CHANGES", 2)
    assert "its last 2, back to 3 November 2002" in reader.get("/collections/vote/changes/").text


@pytest.mark.both_databases
def test_a_phrase_is_followed_from_page_to_page(site):
    on(1, site, "Tea", more="Cake")
    on(2, site, "No new taxes!", more="Cake")
    on(3, site, "Tea", more="Cake, and no NEW taxes")
    assert api("phrase", site=site.pk, phrase="no new taxes")["remaining"] == 1
    on(4, site, "Tea", more=NOT_FOUND)
    found = api("phrase", site=site.pk, phrase="“no new taxes”")
    assert (days_of(found["appeared"]), days_of(found["went"]), len(found["events"])) == ((1, 2), (3, 4), 4)
    assert not api("phrase", site=site.pk, phrase="new tax")["events"]
    Wording.objects.update(words="", edition=0)  # as after an upgrade that folds words otherwise
    review_wordings()
    assert api("phrase", site=site.pk, phrase="no new taxes") == found


def withhold(capture):
    set_withheld(capture, True, "Defaced", None)
    return lambda: set_withheld(capture, False, "", None)


def take_down(capture):
    days = {"captured_from": date(2002, 11, 2), "captured_until": date(2002, 11, 2)}
    takedown = takedowns.take_down(capture.site.collection, None, url=URL, extent="prefix", reason="Order", **days)
    return lambda: takedowns.lift(takedown, None)


def delete(capture):
    delete_captures(Capture.objects.filter(pk=capture.pk), "Mistake", None)
    return lambda: undo_deletion(Capture.objects.get(pk=capture.pk), None)


def erase(capture):
    draft = orders.draft([URL + "*"], "Case 7")
    draft.captured_from = draft.captured_until = date(2002, 11, 2)
    orders.order_erasure(draft, None)
    look_after_stores()
    assert not Wording.objects.filter(words__contains="secret").exists()
    assert "secret" not in str(list(Change.objects.values()))


@pytest.mark.parametrize("close", [withhold, pytest.param(take_down, marks=pytest.mark.both_databases), delete, erase])
def test_a_closed_version_in_the_middle_leaves_no_trace(site, close):
    on(1, site, "I oppose the dam", more="Cake")
    on(3, site, "I support the dam", more="Cake")
    on(4, site, "I support the dam")
    without_it = everything_shown(site)
    middle = on(2, site, "I support the secret dam", more=NOT_FOUND)
    with_it = listed(site)
    assert sorted(with_it) == [
        *(("added", "more", 2, 3), ("removed", "more", 1, 2), ("rewritten", "", 1, 2), ("rewritten", "", 2, 3))
    ]
    reopen = close(middle)
    assert not visible_changes(PUBLIC).exclude(kind="first").exists()  # even before the worker has come
    assert everything_shown(site) == without_it
    assert listed(site) == [("rewritten", "", 1, 3)]
    if reopen:
        reopen()
        assert listed(site) == with_it


def test_the_reading_room_has_neighbours_of_its_own(site):
    for day, text in enumerate(["Tea", "Cake", "Tea"], 1):
        on(day, site, text)
    days = {"captured_from": date(2002, 11, 2), "captured_until": date(2002, 11, 2)}
    takedowns.take_down(site.collection, None, url=URL, reason="Order", spares_reading_room=True, **days)
    assert listed(site) == []
    assert len(list(changes_of(READING_ROOM, site.collection))) == 2


def test_a_merge_makes_one_history(site):
    twin = make.approved_site(site.collection, "http://twin.example/", "Twin", "candidate")
    publish_collection(site.collection, None)
    on(1, site, "Tea")
    on(2, twin, "Cake")
    on(3, site, "Tea")
    assert listed(site) == []
    merge_sites(twin, site, None)
    assert listed(site) == listed(twin) == [("rewritten", "", 1, 2), ("rewritten", "", 2, 3)]


def test_staff_see_a_test_capture_in_its_place_until_it_is_discarded(site):
    on(1, site, "Tea")
    trial = stored_capture(site, {URL: "Cake"}, moment(2), is_test=True)
    on(3, site, "Buns")
    staff = Viewer(staff_of=frozenset([site.collection_id]))
    assert listed(site) == [("rewritten", "", 1, 3)] and len(list(changes_of(staff, site.collection))) == 2
    discard_test(trial, None)
    catch_up()
    assert [row.text_added for row in changes_of(staff, site.collection)] == ["Buns"]


def test_each_payload_is_read_and_each_pair_compared_once(site, monkeypatch):
    calls = []
    for module, name in ((versions, "read_wording"), (comparisons, "compare")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real, name=name, **k: calls.append(name) or real(*a, **k))
    for day, text in enumerate(["Tea", "Cake", "Cake"], 1):
        stored_capture(site, {URL: text}, moment(day))
        catch_up()
    catch_up()
    assert calls == ["read_wording", "compare"] * 2


def test_captures_in_any_order_give_the_same_as_working_it_all_out_again(site):
    chance = random.Random(2002)
    for day in chance.sample(range(1, 11), 10):
        pages = {URL + name: chance.choice(["Tea", "Cake", NOT_FOUND]) for name in chance.sample("abcd", 3)}
        stored_capture(site, pages, moment(day), withheld=chance.random() < 0.3)
        catch_up()
    columns = ("url", "kind", "old_at", "at", *timelines.AUDIENCES.values())
    stepwise = sorted(Change.objects.values_list(*columns))
    for model in (Change, Wording, CaptureSummary, StaleSite):  # as after an upgrade
        model.objects.all().delete()
    catch_up()
    assert sorted(Change.objects.values_list(*columns)) == stepwise and len(stepwise) > 10


def test_only_a_whole_capture_shows_that_a_page_came_or_went(collection, web):
    def serve(*linked):
        links = "".join(f"<p><a href=/{name}>Read all about the {name} here</a>" for name in linked)
        server.pages["/"] = page(f"<title>Penny</title><p>Welcome to the campaign{links}")

    def captured(**fields):
        capture = make.capture(site)
        Capture.objects.filter(pk=capture.pk).update(**fields)
        check_waiting()
        return [change[:2] for change in listed(site) if change[0] != "rewritten"]

    server = web({f"/{name}": page(f"<p>All about the {name}") for name in ("pledge", "thanks", "deep")})
    server.pages["/hub"] = hub = page("<p>Our policies, <a href=/deep>in depth</a>")
    serve("pledge", "hub")
    site = make.public_capture(collection, server.url()).site
    serve("hub")
    assert captured(halt=Capture.Halt.STOP) == []
    server.pages["/hub"] = Reply(b"Go away", status="403 Forbidden")
    assert captured() == []  # it may have led to either
    server.pages["/hub"] = hub
    serve("hub", "thanks")
    assert sorted(captured()) == [("added", "thanks"), ("removed", "pledge")]
    serve("hub", "thanks", "pledge")
    assert sorted(captured()) == [("added", "pledge"), ("added", "thanks"), ("removed", "pledge")]

    orders.order_erasure(orders.draft([server.url("/deep")], "Case 7"), None)
    look_after_stores()
    assert sorted(captured()) == [("added", "pledge"), ("added", "thanks"), ("removed", "pledge")]


def test_a_page_stays_text_and_a_bad_question_says_why(site):
    on(1, site, "Tea")
    on(2, site, "&lt;script&gt;alert(1)&lt;/script&gt;")
    shown = everything_shown(site)
    assert not any("<script>alert" in text for text in shown.values())
    assert "&lt;script&gt;alert(1)" in shown["/collections/vote/changes/"]
    for address, said in {
        "/collections/vote/changes/?since=whenever": "Give a year",
        "/collections/vote/changes/?since=2003&until=2002": "before the first date",
        "/collections/vote/changes/?by-party=Teapot": "cannot be narrowed by",
        "/collections/vote/changes/feed.xml?by-party=Teapot": "cannot be narrowed by",
        f"/sites/{site.pk}/changes/phrase/?phrase=%3F%3F": "Only letters and digits",
        f"/changes/comparison/?url={URL}&old=monday&new=20021101120000": "14 digits",
        f"/changes/comparison/?url={URL}&old=19990101000000&new=20021101120000": "no copies at these times",
        "/changes/history/?url=penny.example/none": "no history to show",
        "/api/v1/changes/pages/": "either a collection or a site",
        "/api/v1/changes/pages/?collection=vote&colour=red": "colour",
    }.items():
        assert said in reader.get(address).text, address


def test_the_record_the_banner_and_the_calendar_lead_to_the_changes(site):
    on(1, site, "Tea")
    replay = Client(headers={"host": "127.0.0.1:8000"})
    for address in (f"/web/2002/{URL}", f"/web/*/{URL}"):
        assert "/changes/history/?url=http%3A%2F%2Fpenny.example%2F" in replay.get(address).text
    assert f"/sites/{site.pk}/changes/" in reader.get(f"/records/{site.record.pk}/").text


def test_a_page_made_by_scripts_is_compared_as_shown_unless_that_may_quote_what_is_closed(site, monkeypatch):
    shown = {1: "We oppose the dam", 2: "We support the dam", 3: ""}
    monkeypatch.setattr(additions, "rendering_of", lambda page: Rendering("Penny", shown[page.at.day]))
    pages = {URL: "<script src=app.js></script>", URL + "data.json": Reply(b"{}", "application/json")}
    for day in shown:
        stored_capture(site, pages, moment(day), has_renderings=True)
    assert listed(site) == [("rewritten", "", 1, 2)]  # and the empty shell is no change
    takedown = takedowns.take_down(site.collection, None, url=URL + "data.json", reason="Order")
    assert not visible_changes(PUBLIC).exists() and listed(site) == []
    takedowns.lift(takedown, None)
    assert listed(site) == [("rewritten", "", 1, 2)]


def test_the_menus_that_a_browser_showed_are_no_change(site, monkeypatch):
    shown = {
        1: Rendering("Penny", "HOME NEWS\nWe oppose the dam"),  # from before menus were noted
        2: Rendering("Penny", "HOME NEWS\nWe oppose the dam", menus=("Home", "News")),
        3: Rendering("Penny", "HOME DONATE NEWS\nShop\nWe oppose the dam", menus=("Home", "Donate", "News", "Shop")),
        4: Rendering("Penny", "HOME\nWe oppose the dam\nHome rule", menus=("Home", *"abcdefghijklmnopqrstuvwxyz")),
    }
    monkeypatch.setattr(additions, "rendering_of", lambda page: shown[page.at.day])
    for day in shown:
        stored_capture(site, {URL: "<script src=app.js></script>"}, moment(day), has_renderings=True)
    assert listed(site) == [("rewritten", "", 3, 4)]
    assert [(row.text_removed, row.text_added) for row in changes_of(PUBLIC, site.collection)] == [("", "Home rule")]


def test_one_capture_without_a_browser_does_not_hide_what_later_ones_show(site, monkeypatch):
    shown = {day: "Our plans for the valley. " * 5 + f"We {verb} the dam" for day, verb in ((2, "oppose"), (3, "back"))}
    monkeypatch.setattr(additions, "rendering_of", lambda page: Rendering("Penny", shown[page.at.day]))
    shell = {URL: "<script src=app.js></script><p>Paid for by the friends of Penny Placeholder for the House"}
    for day in (1, 2, 3):
        stored_capture(site, shell, moment(day), has_renderings=day in shown)
    assert listed(site)[-1:] == [("rewritten", "", 2, 3)]


def test_a_page_that_a_patch_brings_takes_its_place_in_the_history(site):
    on(1, site, "Tea", more="Cake")
    patched = on(2, site, "Tea")
    on(3, site, "Tea", more="Buns")
    assert listed(site) == [("rewritten", "more", 1, 3)]
    stored_capture(site, {URL + "more": "Buns"}, moment(2), state="failed").resources.update(capture=patched)
    capture_patched.send(Capture, capture=patched)
    assert listed(site) == [("rewritten", "more", 1, 2)]
