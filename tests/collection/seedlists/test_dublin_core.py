"""Lists with Dublin Core headings fill the records."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import Nomination
from collection.nominations.decisions import approve
from collection.sites.merge import merge_sites
from tests.catalog.records.test_editor import editor, opened
from tests.catalog.schemas import texts, valid
from tests.catalog.steps import captured, refreshed
from tests.collection.seedlists.test_views import press
from tests.support.lists import exported, imported, ods, text, verdicts

URL = "http://harbour.example/news/"
CELLS = [
    ("url", URL),
    ("Title", "Harbour news | Home; and away"),
    ("Creator", "Harbour Board"),
    ("Subject", "Ferries--Timetables"),
    ("Subject", "Tides, high"),
    ("Description", "News of the <b>harbour</b>."),
    ("Publisher", "Quay Press"),
    ("Date", "2014-2019"),
    ("Language", "English"),
    ("Language", "fr"),
    ("Coverage", "Exampleton"),
    ("Rights", "In copyright."),
    ("Collector", "Example Library"),
    ("Identifier", "MS-42"),
    ("Type", "Web site"),
]
HEADINGS, ROW = (list(part) for part in zip(*CELLS, strict=True))
SHEET = text([HEADINGS, ROW])
EXPECTED = {
    "title": "Harbour news | Home; and away",
    "names": [{"name": "Harbour Board", "kind": "", "role": "creator"}],
    "subject_headings": ["Ferries--Timetables", "Tides, high"],
    "abstract": "News of the <b>harbour</b>.",
    "publisher": "Quay Press",
    "date": "2014-2019",
    "languages": ["eng", "fre"],
    "places": ["Exampleton"],
    "rights": "In copyright.",
    "collector": "Example Library",
    "identifiers": ["MS-42"],
    "details": [{"label": "Type", "text": "Web site"}],
}


@pytest.fixture
def blank(db):
    return create_collection("moved", template="blank")


def described(collection):
    record = Record.objects.get(site__collection=collection)
    return {name: getattr(record, name) for name in EXPECTED}


def headed(spell):
    return text([["URL", *(spell(heading, n) for n, heading in enumerate(HEADINGS[1:]))], ROW])


def in_one_cell(separator):
    cells = {heading: separator.join(cell for own, cell in CELLS if own == heading) for heading in HEADINGS}
    return text([cells, cells.values()])


FORMS = {
    "ods": lambda: ods({"Seeds": [HEADINGS, ROW]}),
    "colon": lambda: headed(lambda heading, n: f"dc:{heading.lower()}"),
    "dot": lambda: headed(lambda heading, n: f"dc.{heading.lower()}"),
    "terms": lambda: headed(lambda heading, n: f"DCTERMS:{heading.upper()}"),
    "qualified": lambda: headed(lambda heading, n: f"dc.{heading.lower()}.other[en]"),
    "numbered": lambda: headed(lambda heading, n: f"{heading} {n}"),
    "semicolons": lambda: in_one_cell("; "),
    "bars": lambda: in_one_cell("||"),
    "titled": lambda: text([["Seed metadata"], [], HEADINGS, ROW]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_sheet_fills_the_record(blank, form):
    report = imported(blank, FORMS[form](), approve=True)
    assert (verdicts(report), report.incomplete) == (["new"], [])
    assert described(blank) == EXPECTED
    assert blank.sites.get().profile.scope == "directory"


@pytest.mark.parametrize("template", ["election", "institutional"])
def test_a_collections_own_fields_do_not_take_the_sheets_columns(db, template):
    collection = create_collection("typed", template=template)
    imported(collection, SHEET, approve=True)
    assert described(collection) == EXPECTED


@pytest.mark.both_databases
@pytest.mark.parametrize("is_approved", [False, True])
def test_the_sheet_may_come_after_the_site_and_before_its_approval(blank, is_approved):
    imported(blank, URL, approve=is_approved)
    assert verdicts(imported(blank, SHEET, dry_run=True)) == verdicts(imported(blank, SHEET)) == ["changed"]
    approve(Nomination.objects.all(), None)
    assert described(blank) == EXPECTED
    assert str(blank.sites.get()) == "Harbour Board"


def test_captures_and_further_imports_leave_the_description_and_a_cataloguers_edit(blank):
    imported(blank, SHEET, approve=True)
    site = blank.sites.get()
    captured(site, "The page's own title")
    edit_record(refreshed(site), Edit({"publisher": "Ours"}), None)
    events = site.events.count()
    for update in (False, True):
        report = imported(blank, SHEET, update=update)
        assert (verdicts(report), report.incomplete) == (["duplicate"], [])
    assert (described(blank), site.events.count()) == (EXPECTED | {"publisher": "Ours"}, events)
    later = SHEET.replace("Quay Press", "Pier Press").replace("2014", "2013")
    assert "only update mode" in imported(blank, later).outcomes[0].left_out
    imported(blank, later, update=True)
    assert described(blank) == EXPECTED | {"publisher": "Ours", "date": "2013-2019"}
    edit_record(refreshed(site), Edit(automatic=["publisher"]), None)
    assert refreshed(site).publisher == "Pier Press"


def test_the_description_shows_in_every_form_of_the_record(collection, cast, client):
    imported(collection, text([[*HEADINGS, "Funder"], [*ROW, "The Quay Fund"]]), approve=True, add_fields=True)
    publish_collection(collection, None)
    record = Record.objects.get()
    address = record.get_absolute_url()
    staff = cast.client("cataloguer")
    for page in (client.get(address).text, staff.get(editor(record.site)).text):
        for words in ("2014-2019", "In copyright.", "Example Library", "MS-42", "The Quay Fund", "&lt;b&gt;harbour"):
            assert words in page
    staff.post(editor(record.site), opened(staff, record.site) | {"details_label": ["Type", "Sponsor"]})
    record.refresh_from_db()
    assert (record.edited, record.details[1]) == (["details"], {"label": "Sponsor", "text": "The Quay Fund"})
    mods = valid(client.get(f"/api/v1/records/{record.pk}/mods/"))
    assert texts(mods, "m:name[m:role/m:roleTerm='collector']/m:namePart") == ["Example Library"]
    assert texts(mods, "m:originInfo/m:dateOther | m:accessCondition[@type='useAndReproduction']") == ROW[7:12:4]
    harvested = valid(client.get("/oai", {"verb": "ListRecords", "metadataPrefix": "oai_dc"}, follow=True))
    for element, value in [("date", "2014-2019"), ("rights", "In copyright."), ("identifier", "MS-42")]:
        assert value in texts(harvested, f"//dc:{element}")
    assert texts(harvested, "//dc:creator | //dc:contributor") == ["Harbour Board", "Example Library"]
    answer = client.get(f"/api/v1/records/{record.pk}/").json()
    assert all(answer[name] == EXPECTED[name] for name in ("date", "rights", "collector", "identifiers", "languages"))


def test_the_preview_turns_a_column_into_a_field(collection, cast):
    client = cast.client("curator")
    file = SimpleUploadedFile("seeds.csv", text([[*HEADINGS, "Funder", "Secret"], [*ROW, "Fund", "Hush"]]).encode())
    page = client.post("/staff/collections/vote/import/", {"file": file}, follow=True)
    assert "Columns left out: Funder, Secret." in page.text
    press(client, press(client, page, approve="on", **{"column Funder": "record-field"}), "import")
    assert described(collection)["details"][1:] == [{"label": "Funder", "text": "Fund"}]


def test_a_nominator_cannot_describe_or_close_a_site_that_is_there(collection, cast):
    imported(collection, URL, approve=True)
    file = SimpleUploadedFile("seeds.csv", text([[*HEADINGS, "Access"], [*ROW, "False"]]).encode())
    answer = cast.api("nominator").post("/api/v1/collections/vote/import-seeds/", {"file": file}).json()
    assert answer["left_out"][0]["reason"].count("ask a curator") == 2
    assert not described(collection)["rights"] and not hasattr(collection.sites.get(), "permission")


def test_a_persons_title_and_a_nominations_date_stay_out_of_the_record(blank):
    report = imported(blank, "Name,Title,URL,Date\nAnn,Senator,a.example,2026-01-01\n", approve=True)
    assert "Columns left out: Title, Date." in report.notes
    assert described(blank)["title"] == "Ann"


def test_what_does_not_fit_is_named_and_an_unknown_language_is_kept(blank):
    rows = [["url", "Title", "Language"], [URL, "x" * 600, "Harbour slang"], [URL, "", "no"]]
    assert "Title: the end" in imported(blank, text(rows), approve=True).outcomes[0].left_out
    record = Record.objects.get()
    assert (len(record.title), record.names, record.language) == (500, [], "nor")
    assert record.details == [{"label": "Language", "text": "Harbour slang"}]


def test_an_export_brings_the_description_along(blank):
    imported(blank, text([[*HEADINGS, "Funder", "Access"], [*ROW, "Fund", "Private"]]), add_fields=True)
    other = create_collection("other", template="blank")
    imported(other, exported(blank))
    copy, original = other.sites.get().listed, blank.sites.get().listed
    assert (copy.elements, copy.is_private) == (original.elements, True)


@pytest.mark.parametrize("is_published", [False, True])
def test_a_merge_passes_the_description_on_but_publishes_no_draft(blank, is_published):
    imported(blank, "kept.example", approve=True)
    if is_published:
        publish_collection(blank, None)
    imported(blank, SHEET, approve=True)
    kept, merged = blank.sites.order_by("pk")
    merge_sites(merged, kept, None)
    assert refreshed(kept).rights == ("" if is_published else "In copyright.")


@pytest.mark.both_databases
@pytest.mark.parametrize("is_stored", [False, True])
def test_more_rows_take_no_more_queries(db, is_stored):
    def queries(count):
        collection = create_collection(f"of-{count}", template="blank")
        urls = [f"http://s{n}.example/{count}/" for n in range(count)]
        if is_stored:
            imported(collection, "\n".join(urls), approve=True)
        rows = [[url, f"Title {url}", "A subject", "normal", "False", "MONTHLY"] for url in urls]
        content = text([["url", "Title", "Subject", "Type", "Access", "Frequency"], *rows])
        with CaptureQueriesContext(connection) as made:
            imported(collection, content, approve=True)
        # SQLite takes only so many spans in one statement.
        return sum(not query["sql"].startswith('INSERT INTO "access_span"') for query in made)

    assert queries(12) <= queries(3)
