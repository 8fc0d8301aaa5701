"""A record takes its title and abstract from a captured page, and must lose them when that page closes."""

from datetime import timedelta

import pytest

from access.policy import rules
from access.policy.withholding import set_withheld
from acquisition.models import Resource
from acquisition.signals import content_erased
from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.publication import public_records, withdraw
from catalog.tasks import refresh_records, review_records
from collection.sites.merge import merge_sites
from tests.access.scene import Scene, days_ago
from tests.support.content_routes import URL
from tests.support.stored import ELECTION_DAY, stored_capture

CLOSINGS = {
    "refused": lambda s: s.answer("refused"),
    "for the reading room": lambda s: s.answer("reading-room"),
    "refused in another collection": lambda s: s.answer("refused", s.twin()),
    "merged into a refused site": lambda s: merge_sites(s.site, refused_site(s), None),
    "embargoed": lambda s: s.embargo(days=36_000),
    "policy": lambda s: s.policy("opt-in"),
    "taken down": lambda s: s.take_down(),
    "withheld": lambda s: set_withheld(s.capture, True, "Defaced", None),
    "withdrawn": lambda s: withdraw(Record.objects.all(), None),
    "erased": lambda s: erase(s.capture),
}


def erase(capture):
    content_erased.send(Resource, resources=list(capture.resources.all()), capture_ids={capture.pk})
    capture.resources.all().delete()


def refused_site(scene):
    site = scene.add_site("http://other.example/")
    scene.answer("refused", site)
    return site


def add_page(scene, word, days):
    page = f'<html lang="de"><title>{word} title</title><meta name="description" content="{word} abstract">'
    return stored_capture(scene.site, {URL: page}, ELECTION_DAY + timedelta(days))


@pytest.fixture
def scene(collection, cast):
    made = Scene(collection, cast)
    made.capture = add_page(made, "Okapi", 9)
    edit_record(made.site.record, Edit(prefers_page=True), None)
    refresh_records()
    return made


def shown(reader, scene):
    return "Okapi" in reader.get(scene.site.record.get_absolute_url()).text


@pytest.mark.parametrize("closing", CLOSINGS)
def test_the_words_of_a_closed_page_go_at_once_and_stay_away(scene, closing):
    def stored():
        return "okapi" in str([*public_records().values()]).lower()

    assert stored()
    CLOSINGS[closing](scene)
    assert not stored()
    Record.objects.update(stale=True)
    refresh_records()
    assert not stored()


def test_they_go_from_every_format_and_from_searches(scene, reader):
    def showing():
        paths = [f"/records/{scene.site.record.pk}/{ending}" for ending in ("", "mods.xml", "dc.xml", "record.json")]
        paths += ["/api/v1/records/", "/feed.xml", "/oai?verb=ListRecords&metadataPrefix=mods"]
        found = reader.get("/collections/?q=okapi").context["drill"].count
        return {*("Okapi" in reader.get(path).text for path in paths), bool(found)}

    assert showing() == {True}
    scene.answer("refused")
    assert showing() == {False}


def test_the_newest_open_capture_gives_the_words_whenever_it_was_added(scene):
    add_page(scene, "Earlier", 5)
    refresh_records()
    assert Record.objects.get().title == "Okapi title"
    set_withheld(scene.capture, True, "Defaced", None)
    refresh_records()
    assert Record.objects.get().abstract == "Earlier abstract"


def test_the_words_come_back_when_an_embargo_runs_out(scene, reader, monkeypatch):
    tomorrow = days_ago(-1)
    scene.embargo(until=tomorrow)
    review_records()
    assert not shown(reader, scene)
    monkeypatch.setattr(rules, "today", lambda: tomorrow)
    review_records()
    assert shown(reader, scene)


def test_a_cataloguer_sees_a_closed_pages_words_and_what_they_write_stays(scene, cast):
    staff, edit = cast.client("cataloguer"), f"/staff/records/{scene.site.record.pk}/"
    staff.post(edit, {"title": "Our own", "abstract": "Okapi abstract", "language": "ger", "prefers_page": "on"})
    scene.answer("refused")
    record = Record.objects.get()
    assert (record.title, record.language) == ("Our own", "ger") and "candidacy" in record.abstract
    assert "Okapi" not in str([*Record.objects.values(), *record.revisions.values()])
    assert "Okapi abstract" in staff.get(edit).text


def test_a_record_gives_no_date_of_a_capture_that_is_taken_down(scene, reader):
    address = scene.site.record.get_absolute_url()
    scene.take_down(captured_from=scene.capture.captured_at.date())
    assert "5 November 2002" in reader.get(address).text and "14 Nov" not in reader.get(address).text
    scene.take_down()
    page = reader.get(address).text
    assert "2002" not in page.replace(scene.collection.title, "").replace(scene.collection.slug, "")
    assert "Closed by the archive" in page and "yet" not in page
