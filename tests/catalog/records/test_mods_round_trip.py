import re
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F
from lxml import etree

from acquisition.models import Resource
from acquisition.signals import content_erased
from catalog import migrations
from catalog.formats.json import RecordSerializer
from catalog.models import ImportedRecord, Record, RecordSheet, Revision, WaitingImport
from catalog.records import mods_import
from catalog.records.description import description_of
from catalog.records.editions import accept
from catalog.records.edits import Edit, edit_record
from catalog.records.publication import publish_collection, withdraw
from catalog.records.refresh import forget_pages
from catalog.sheets.plan import plan_sheet
from collection.background import queue
from collection.lifecycle import create_collection
from collection.models import Site, Task, TaskData
from collection.schema.values import values_of
from collection.sites.merge import merge_sites
from collection.tasks import run_tasks
from collection.timeline import note
from tests.catalog.schemas import texts, valid
from tests.catalog.steps import (
    AUTHORITY,
    EVERY_FIELD,
    candidate,
    captured,
    described,
    exported,
    fields_of,
    imported,
    mods,
    refreshed,
)
from tests.support import make
from tests.support.needs import shared


def holdings():
    counts = [model.objects.count() for model in (Site, ImportedRecord, WaitingImport, Revision)]
    return counts, list(Record.objects.order_by("pk").values())


def reasons(report):
    return " ".join(remark.reason for remark in report.remarks)


@pytest.mark.both_databases
def test_our_own_export_changes_nothing(collection):
    described(collection)
    candidate(collection, "http://plain.example/")
    imported(collection, *(path.read_bytes() for path in sorted(shared("samples/mods/lcwa").glob("*.xml"))[:6]))
    publish_collection(collection, None)
    candidate(collection, "http://draft.example/")
    before = holdings()
    report = imported(collection, exported(collection, "mods"))
    assert (report.duplicates, report.remarks, holdings()) == (report.records, [], before)


def test_an_edited_export_updates_only_what_was_edited(collection):
    site = candidate(collection)
    captured(site, "Old words")
    edit_record(refreshed(site), Edit({"rights": "Ours", "notes": ["Gone soon"], "publisher": "First"}), None)
    publish_collection(collection, None)
    file = exported(collection, "mods").decode()
    Record.objects.update(page_title="New words", stale=True)
    edit_record(refreshed(site), Edit({"rights": "Later", "publisher": "Second"}), None)
    file = file.replace(
        "<note>Gone soon</note>", '<identifier type="local">A1</identifier><targetAudience>All</targetAudience>'
    )
    file = file.replace(">First<", ">Theirs<")
    report = imported(collection, file, publish=True)
    record = refreshed(site)
    assert (report.updated, record.identifiers, record.notes) == (1, ["A1"], [])
    assert (record.title, record.rights, record.publisher) == ("New words", "Later", "Second")
    assert record.edited == ["identifiers", "notes", "publisher", "rights"]
    assert "publisher field has also been changed" in reasons(report) and "left out: Audience" in reasons(report)
    before = holdings()
    assert (imported(collection, file).updated, holdings()) == (0, before)


def without_version(file):
    """As 0.1.0 wrote it."""
    return re.sub('<recordInfoNote.*</recordInfoNote>| type="producer field"', "", file.decode())


@pytest.mark.both_databases
def test_changes_to_a_published_record_wait_and_undo_nothing_that_came_later(collection, cast):
    site = candidate(collection)
    captured(site, "Okapi")
    edit_record(refreshed(site), Edit({"rights": "Ours", "publisher": "First", "notes": ["Old"]}), None)
    publish_collection(collection, None)
    file = exported(collection, "mods").replace(b">Ours<", b">Free<").replace(b">First<", b">Theirs<")
    file = file.replace(b"<note>Old</note>", b"")
    for _twice in range(2):
        report = imported(collection, file)
    waiting = WaitingImport.objects.get()
    assert (report.updated, len(report.waiting), refreshed(site).rights) == (0, 1, "Ours")
    assert "Okapi" not in str(vars(waiting))
    edit_record(refreshed(site), Edit({"publisher": "A colleague's"}), None)
    withdraw(Record.objects.all(), None)
    page = cast.client("cataloguer").get(f"/staff/records/{waiting.record_id}/imports/").text
    assert "rights field becomes: Free" in page and "notes field becomes: (empty)" in page and "Theirs" not in page
    accept(waiting.record, waiting.pk, None)
    record = refreshed(site)
    assert (record.rights, record.notes, record.publisher, record.state) == ("Free", [], "A colleague's", "withdrawn")
    assert not record.imports.exists()


@pytest.mark.parametrize("form", [bytes, without_version])
def test_an_old_export_does_not_bring_back_an_erased_pages_words(collection, form):
    site = candidate(collection)
    capture = captured(site, "Okapi")
    publish_collection(collection, None)
    Record.objects.update(updated_at=F("updated_at") - timedelta(days=1))
    file, sheet = form(exported(collection, "mods")), exported(collection, "records")
    assert "Okapi" in str(file)
    capture.resources.all().delete()
    forget_pages(Record.objects.all())
    imported(collection, file, publish=True)
    assert "Okapi" not in str(fields_of(refreshed(site))) and not plan_sheet(collection, sheet).changes


def erase(capture):
    content_erased.send(Resource, resources=list(capture.resources.all()), capture_ids={capture.pk})
    capture.resources.all().delete()
    note([capture.site_id], None, "erased", "Archived content was erased")


@pytest.mark.both_databases
def test_no_erased_title_waits_to_be_accepted(collection):
    site = candidate(collection)
    captured(site, "Okapi", 1)
    edit_record(refreshed(site), Edit({"publisher": "First"}), None)
    publish_collection(collection, None)
    Record.objects.update(updated_at=F("updated_at") - timedelta(days=1))
    Revision.objects.update(at=F("at") - timedelta(days=2))
    file = without_version(exported(collection, "mods")).replace(">First<", ">Theirs<")
    Record.objects.update(page_title="Zebra", stale=True)
    refreshed(site)
    imported(collection, file)
    assert "Okapi" in WaitingImport.objects.get().xml
    site.record.waiting_imports.create(xml=etree.tostring(valid(file.encode())[0], encoding="unicode"))  # as 0.1.0 did
    site.record.waiting_imports.create(xml=mods(title="Another archive's"))
    erase(site.captures.get())
    report = imported(collection, file)
    assert "Okapi" not in str([*WaitingImport.objects.values(), report])
    assert [list(each.edits) for each in WaitingImport.objects.all()] == [["publisher"], []]


@pytest.mark.both_databases
def test_an_erasure_takes_the_files_and_reports_of_imports(collection, cast, monkeypatch):
    capture = captured(candidate(collection), "Okapi")
    refreshed(capture.site)
    file = exported(collection, "mods")
    staff = cast.client("cataloguer")

    def upload(content):
        files = [SimpleUploadedFile("ours.xml", content)]
        return staff.post("/staff/collections/vote/records/import/", {"files": files}).url

    report = upload(mods(title="Okapi", place="").encode())
    assert "Okapi" in staff.get(report, follow=True).text
    with monkeypatch.context() as failing:
        failing.setattr(mods_import, "seeds_in", lambda each: 1 / 0)
        failed = upload(file)
    RecordSheet.objects.create(collection=collection, sender=cast.user("cataloguer"), plan={"title": "Okapi"})
    erase(capture)
    kept = [(bytes(data.content), data.result) for data in TaskData.objects.all()]
    assert "Okapi" not in str([kept, *RecordSheet.objects.values(), staff.get(report, follow=True).text])
    assert "Import the file again" in staff.get(failed, follow=True).text


def test_an_export_with_no_version_updates_what_no_cataloguer_has_changed_since(collection):
    site = candidate(collection)
    edit_record(site.record, Edit({"title": "Okapi", "publisher": "First"}), None)
    file = without_version(exported(collection, "mods"))
    assert imported(collection, file).duplicates == 1
    assert imported(collection, file.replace("promoting", "about")).updated == 1
    edit_record(refreshed(site), Edit({"publisher": "Later"}), None)
    Revision.objects.exclude(changes__has_key="title").update(at=F("at") + timedelta(days=1))
    report = imported(collection, file.replace("promoting", "about").replace("Okapi", "Zebra"))
    record = refreshed(site)
    assert (record.title, record.publisher, record.details) == ("Zebra", "Later", []) and "about" in record.abstract
    assert "publisher field has also been changed" in reasons(report)


@pytest.mark.both_databases
def test_our_own_export_lists_its_sites_in_another_collection(collection):
    site = candidate(collection)
    publish_collection(collection, None)
    draft = candidate(collection, "http://draft.example/")
    other = create_collection("other")
    file = exported(collection, "mods").replace(b"promoting", b"about")
    before = fields_of(site.record)
    assert (imported(other, file, publish=True).new, imported(other, file).duplicates) == (2, 2)
    assert set(other.sites.values_list("listing_of", "state")) == {(site.pk, "inactive"), (draft.pk, "inactive")}
    assert (Record.objects.count(), fields_of(site.record)) == (2, before)


def test_a_stranger_to_the_home_collection_lists_only_what_is_public(collection, django_user_model):
    site = candidate(collection)
    publish_collection(collection, None)
    candidate(collection, "http://draft.example/")
    other = create_collection("other")
    imported(other, exported(collection, "mods"), actor=django_user_model.objects.create(username="stranger"))
    assert set(other.sites.values_list("listing_of", flat=True)) == {site.pk, None}


def test_the_api_still_names_what_came_from_another_archive_until_it_is_removed(collection):
    imported(collection, mods('<note>Theirs</note><identifier type="local">7</identifier>'))
    record = Record.objects.get()
    (details,) = RecordSerializer(description_of(record)).data["imported"]
    assert (details["Note"], details["Identifier"], record.notes) == (["Theirs"], ["Local: 7"], ["Theirs"])
    edit_record(record, Edit({"notes": []}), None)
    assert "Note" not in RecordSerializer(description_of(record)).data["imported"][0]


def test_an_export_of_a_merged_site_adds_nothing(collection):
    site, kept = candidate(collection), candidate(collection, "http://kept.example/")
    file = exported(collection, "mods")
    merge_sites(site, kept, None)
    before = holdings()
    report = imported(collection, file.replace(b"penny.example", b"changed.example"))
    assert "has been merged" in reasons(report)
    assert holdings() == before


def test_another_archive_takes_every_field_and_the_producer_type_once(collection):
    record = described(collection)
    # As from another archive at the same address, whose record has the number of one of ours.
    first = (
        exported(collection, "mods").replace(b"penny.example", b"far.example").replace(b'"version">v', b'"version">v0')
    )
    assert texts(valid(first), "//m:note[@type='producer type']") == ["Candidate"]
    assert (imported(collection, first).new, imported(collection, first).duplicates) == (1, 1)
    copy = Record.objects.get(site__url="http://far.example/")
    assert fields_of(copy) == fields_of(record) == EVERY_FIELD
    assert copy.site.producer.type.slug == "candidate"
    assert values_of([copy.site])[copy.site_id] == values_of([record.site])[record.site_id]
    assert imported(collection, first.replace(b"First note", b"Changed note")).updated == 1
    assert fields_of(copy)["notes"] == ["Changed note.", "Second note."]
    again = valid(exported(collection, "mods"))[1]
    assert len(texts(again, "m:note[@type='producer type'] | m:note[not(@*)] | m:identifier[@type='local']")) == 5


def test_a_record_of_a_listed_site_is_left_to_its_home(collection):
    site = candidate(collection)
    make.listing(site, other := create_collection("other"))
    before = holdings()
    assert "kept in another collection" in reasons(imported(other, exported(collection, "mods")))
    assert holdings() == before


def test_an_imported_uri_that_is_no_web_address_is_never_a_link(collection, cast):
    inside = '<name valueURI="javascript:alert(1)"><namePart>N</namePart></name>'
    inside += (
        '<relatedItem displayLabel="Finding aid"><location><url>javascript:alert(1)</url></location></relatedItem>'
    )
    imported(collection, mods(inside))
    record = Record.objects.get()
    assert (record.names, record.finding_aid) == ([{"name": "N", "kind": "", "role": ""}], "")
    assert 'href="javascript' not in cast.client("cataloguer").get(record.get_absolute_url()).text


def test_an_upgrade_loses_nothing_of_what_was_imported_before(collection):
    inside = f'<subject><topic valueURI="{AUTHORITY}s1">Ferries</topic></subject><note>Kept</note>'
    inside += (
        '<accessCondition type="use and reproduction">Free</accessCondition><identifier type="local">7</identifier>'
    )
    imported(collection, mods(inside))
    now = fields_of(Record.objects.get())
    subjects = [{"parts": [["topic", "Ferries"]], "scheme": ""}]
    Record.objects.update(subjects=subjects, notes=[], rights="", identifiers=[], edited=["subjects", "title"])
    import_module("catalog.migrations.0012_more_imported_fields").read_again(apps, None)
    assert fields_of(refreshed(Site.objects.get())) == now
    assert (now["notes"], now["rights"], now["subjects"][0]["uri"]) == (["Kept"], "Free", f"{AUTHORITY}s1")


def test_an_upgrade_still_shows_what_an_import_said_beside_the_records_own_words(collection, cast):
    inside = '<accessCondition type="use and reproduction">Free to all</accessCondition><note>Kept</note>'
    imported(collection, mods(inside + "<originInfo><dateOther>Spring 1999</dateOther></originInfo>"))
    Record.objects.update(notes=[], rights="Ask us", date="About 2000", edited=["date", "rights", "title"])
    for name in sorted(path.stem for path in Path(migrations.__file__).parent.glob("001[25]_*.py")):
        import_module(f"catalog.migrations.{name}").read_again(apps, None)
    record = refreshed(Site.objects.get())
    for text in (cast.client("cataloguer").get(record.get_absolute_url()).text, exported(collection, "mods").decode()):
        assert all(words in text for words in ("Ask us", "Free to all", "About 2000", "Spring 1999"))
    assert (record.rights, len(record.details)) == ("Ask us", 2)


def test_a_long_import_carries_on_in_the_background_after_a_failure(collection, cast, monkeypatch):
    monkeypatch.setattr(queue, "SHORT", 1)
    places = (f"<location><url>http://{number}.example/</url></location>" for number in range(2))
    documents = [mods(place=""), *(mods(place=place) for place in places)]
    files = [SimpleUploadedFile(f"{number}.xml", each.encode()) for number, each in enumerate(documents)]
    staff = cast.client("cataloguer")
    progress = staff.post("/staff/collections/vote/records/import/", {"files": files}).url
    with monkeypatch.context() as failing:
        seeds_in = mods_import.seeds_in
        failing.setattr(mods_import, "seeds_in", lambda each: 1 / 0 if Site.objects.exists() else seeds_in(each))
        run_tasks()
    assert (Task.objects.get().done, Site.objects.count()) == (2, 1)
    staff.post(progress)
    run_tasks()
    page = staff.get(progress, follow=True).text
    assert "Read 3 records: 2 new" in page and page.count("gives no address") == 1
