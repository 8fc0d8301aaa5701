"""Other archives' records of sites that we have already, and what our record takes from them."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.mods_uploads import import_uploads
from catalog.records.publication import publish_collection
from collection.models import Site
from collection.record_settings import set_active_site_unlinked
from collection.sites.merge import merge_sites
from tests.catalog.schemas import valid
from tests.catalog.steps import candidate, captured, imported, mods, refreshed
from tests.support.forms import as_shown, confirm, question_of
from tests.support.needs import shared

PRIVATE = mods("<note>Okapi, in confidence</note>")


@pytest.fixture
def staff(cast):
    return cast.client("cataloguer")


def at(url, label="Active site"):
    return f'<location><url displayLabel="{label}">{url}</url></location>'


def edition(text, url="http://penny.example/", identifier="x1"):
    return mods(f"<identifier>{identifier}</identifier>", text, at(url))


def public_text(reader, record):
    paths = [f"/records/{record.pk}/{ending}" for ending in ("", "mods.xml", "dc.xml", "record.json")]
    paths += ["/api/v1/records/", "/oai?verb=ListRecords&metadataPrefix=mods"]
    return "".join(reader.get(path).text for path in paths)


def step(staff, record, name):
    address = f"/staff/records/{record.pk}/imports/"
    return staff.post(address, as_shown(staff.get(address), "id") | {"step": name})


@pytest.mark.both_databases
def test_an_import_onto_a_published_record_waits_is_previewed_and_can_be_undone(staff, collection, reader):
    record = candidate(collection).record
    publish_collection(collection, None)
    for _twice in range(2):
        upload = {"files": SimpleUploadedFile("theirs.xml", PRIVATE.encode())}
        page = staff.post("/staff/collections/vote/records/import/", upload, follow=True)
    assert "Okapi" not in public_text(reader, record)
    address = f"/staff/records/{record.pk}/imports/"
    assert "1 waits to be accepted" in page.text and address in page.text
    assert "1 record has an import to look at" in staff.get("/staff/").text
    assert staff.get(address).text.count("Okapi") == 1
    accepting = as_shown(staff.get(address), "id") | {"step": "accept"}
    for _twice in range(2):
        staff.post(address, accepting)
    assert reader.get(record.get_absolute_url()).text.count("Okapi") == 1
    confirm(step(staff, record, "undo"))
    assert "Okapi" not in public_text(reader, record)


def test_a_later_edition_of_a_published_record_waits_and_undoing_it_brings_back_the_first(staff, collection):
    def shown():
        return Record.objects.values_list("title", "site__url", "publisher").get()

    imported(collection, edition("First"))
    publish_collection(collection, None)
    imported(collection, edition("Second", "http://right.example/"))
    record = Record.objects.get()
    edit_record(record, Edit({"publisher": "Ours"}), None)
    assert shown() == ("First", "http://penny.example/", "Ours")
    preview = staff.get(f"/staff/records/{record.pk}/imports/").text
    assert "title field becomes: Second" in preview and "address becomes: http://right.example/" in preview
    step(staff, record, "accept")
    assert shown() == ("Second", "http://right.example/", "Ours")
    asked = step(staff, record, "undo")
    assert "title field becomes: First" in question_of(asked)
    for _twice in range(2):
        confirm(asked)
    assert shown() == ("First", "http://penny.example/", "Ours")


def test_the_api_and_the_command_hold_it_back_too_unless_asked(cast, collection, reader, tmp_path):
    record, api = candidate(collection).record, cast.api("cataloguer")
    publish_collection(collection, None)
    upload = {"files": SimpleUploadedFile("theirs.xml", PRIVATE.encode())}
    report = api.post("/api/v1/collections/vote/import-mods/", upload).json()
    assert "Okapi" not in public_text(reader, record) and report["waiting"][0]["our_record"] == record.pk
    address = f"/api/v1/records/{record.pk}/imports/"
    (waiting,) = api.get(address).json()["waiting_imports"]
    left = api.post(address, {"step": "discard", "id": waiting["id"]}, "application/json").json()
    assert left == {"imports": [], "waiting_imports": []}
    (tmp_path / "theirs.xml").write_text(PRIVATE)
    call_command("import_mods", tmp_path, collection="vote")
    assert "Okapi" not in public_text(reader, record)
    call_command("import_mods", tmp_path, "--publish", collection="vote")
    assert "Okapi" in public_text(reader, record) and not record.waiting_imports.exists()


def test_a_merge_does_not_publish_what_was_imported_into_a_draft(staff, collection, reader):
    kept = candidate(collection, "http://kept.example/")
    publish_collection(collection, None)
    imported(collection, PRIVATE)
    merge_sites(Site.objects.get(url="http://penny.example/"), kept, None)
    assert "Okapi" not in public_text(reader, kept.record)
    step(staff, kept.record, "accept")
    assert "Okapi" in public_text(reader, kept.record)


@pytest.mark.both_databases
def test_the_same_identifier_with_a_corrected_address_corrects_the_site(collection):
    imported(collection, edition("First", "http://pnney.example/"))
    report = imported(collection, edition("Second"))
    assert (report.new, report.updated) == (0, 1)
    site = Site.objects.get()
    assert (site.url, site.seeds.get().url, site.record.title) == (*["http://penny.example/"] * 2, "Second")


def test_a_site_that_has_captures_keeps_its_address_and_the_report_says_so(collection):
    imported(collection, edition("First"))
    captured(Site.objects.get(), "Penny")
    report = imported(collection, edition("Second", "http://other.example/"))
    assert Record.objects.values_list("title", "site__url").get() == ("Second", "http://penny.example/")
    assert "not the site's seeds: http://other.example/" in report.remarks[0].reason


def test_one_import_that_gives_a_record_two_addresses_makes_one_site(collection):
    report = imported(collection, edition("Same", "http://pnney.example/"), edition("Same"))
    assert Site.objects.count() == 1 and "import it alone" in report.rejected[0].reason


def test_different_records_that_share_an_identifier_stay_apart(collection):
    imported(collection, edition("One", "http://one.example/"), edition("Two", "http://two.example/"))
    imported(collection, edition("Ours", "http://three.example/", "1"))
    imported(collection, edition("Another archive's", "http://four.example/", "1"))
    assert Site.objects.count() == 4


@pytest.mark.parametrize(
    ("inside", "said"),
    [
        ("<originInfo><dateCaptured>20141104</dateCaptured></originInfo>", "Pat, candidate, 2014."),
        ("<subject><topic>United States Elections, 2014</topic></subject>", "Pat, candidate, 2014."),
        ("", ""),
    ],
)
def test_an_imported_record_is_not_given_the_collections_year(collection, inside, said):
    file = SimpleUploadedFile("theirs.xml", mods(f"<name><namePart>Pat</namePart></name>{inside}").encode())
    import_uploads(collection, [file], None, collection.producer_types.get(slug="candidate"))
    assert Record.objects.get().alternative_title == refreshed(Site.objects.get()).alternative_title == said


def test_no_sample_is_described_as_of_the_collections_year(collection):
    call_command("import_mods", shared("samples/mods"), collection="vote", type="Candidate")
    titles = list(Record.objects.values_list("alternative_title", flat=True))
    assert [title for title in titles if str(collection.created_at.year) in title] == []
    assert any(title.endswith("candidate, 2014.") for title in titles)


def test_each_of_a_records_languages_reaches_the_facet_and_the_formats(staff, collection, reader):
    terms = [f"<language><languageTerm>{code}</languageTerm></language>" for code in ("eng", "spa", "chi")]
    imported(collection, mods("<identifier>x1</identifier>" + "".join(terms[:2])))
    imported(collection, mods("<identifier>x1</identifier>" + "".join(terms)))
    publish_collection(collection, None)
    for code in ("eng", "spa", "chi"):
        assert reader.get("/api/v1/search/drill/", {"language": code}).json()["count"] == 1
        assert reader.get("/api/v1/records/", {"language": code}).json()["count"] == 1
        assert staff.get("/staff/collections/vote/records/", {"language": code}).context["listing"].page
    address = Record.objects.get().get_absolute_url()
    assert "English; Spanish; Chinese" in reader.get(address).text
    assert reader.get(address + "dc.xml").text.count("<dc:language>") == 3


@pytest.mark.parametrize(
    "place",
    [
        at("http://penny.example/"),
        at("https://www.penny.example", "Original URL"),
        "<location><url>http://penny.example/</url></location>",
        '<identifier type="uri">http://penny.example/</identifier>',
    ],
)
def test_an_imported_record_does_not_lead_to_an_unlinked_site(collection, reader, place):
    imported(collection, mods(place=place))
    publish_collection(collection, None)
    site = Site.objects.get()
    set_active_site_unlinked(site, True, None)
    address = site.record.get_absolute_url()
    naming = valid(reader.get(address + "mods.xml")).xpath("//*[contains(text(), 'penny.example')]")
    assert {element.get("invalid") for element in naming} == {"yes"}
    assert "Active site: http" not in public_text(reader, site.record)
    assert reader.get("/api/v1/search/drill/").json()["results"][0]["active_site"] == ""


def test_the_upgrade_has_imported_records_worked_out_afresh(collection):
    imported(collection, mods())
    candidate(collection, "http://ours.example/")
    Record.objects.update(stale=False)
    import_module("catalog.migrations.0003_refresh_imported_records").refresh_imported(apps, None)
    assert Record.objects.get(stale=True).title == "Theirs"
