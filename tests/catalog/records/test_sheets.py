import csv
import io

import openpyxl
import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st

from catalog.formats.cells import cell_of, value_of
from catalog.models import Record, RecordSheet
from catalog.records.edits import Edit, cleaned, edit_record
from catalog.sheets.columns import guarded
from catalog.sheets.plan import carry_out, plan_sheet
from catalog.sheets.reader import read_table
from collection.background import queue
from collection.lifecycle import create_collection
from collection.sites.merge import merge_sites
from collection.tasks import run_tasks
from core.web.spreadsheets import csv_text
from tests.catalog.steps import EVERY_FIELD, candidate, captured, described, exported, fields_of, refreshed

PAGE = "/staff/collections/vote/records/import/"


@pytest.fixture
def record(collection):
    return candidate(collection).record


def rows_of(collection):
    return list(csv.DictReader(io.StringIO(exported(collection, "records").decode("utf-8-sig"), newline="")))


def saved(rows, encoding="utf-8", above="", **dialect):
    file = io.StringIO()
    file.write(above)
    writer = csv.DictWriter(file, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode(encoding, "replace")


def brought_back(collection, rows, replace=False):
    plan = plan_sheet(collection, saved(rows))
    carry_out(collection, plan.chosen(replace), None)
    return plan


def test_an_untouched_sheet_changes_nothing_however_it_is_saved(collection):
    odd = {"notes": ["_x0041_", "'=quoted"], "collector": "'007", "abstract": "長" * 20_000}
    edit_record(candidate(collection, "http://odd.example/").record, Edit(odd), None)
    edit_record(
        candidate(collection, "http://long.example/").record, Edit({"notes": ["a" * 20_000, "b" * 20_000]}), None
    )
    described(collection)
    rows = rows_of(collection)
    assert (rows[2]["Publisher"], rows[2]["Date"]) == ("'=Penny's Press", "'May 2002")
    workbook = exported(collection, "records-xlsx")
    cells = [cell for row in openpyxl.load_workbook(io.BytesIO(workbook)).active for cell in row if cell.value]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}
    unversioned = [{key.upper(): text for key, text in reversed(row.items()) if key != "Version"} for row in rows]
    for content in (
        workbook,
        exported(collection, "records"),
        saved(rows[::-1], delimiter=";", above="Our records;;\r\n\r\n"),
        saved(rows, "utf-16", delimiter="\t"),
        saved(unversioned),
    ):
        plan = plan_sheet(collection, content)
        assert (plan.rows, plan.changes, plan.problems, plan.unread) == (3, [], [], [])


@pytest.mark.both_databases
def test_every_field_can_be_set_from_a_sheet(collection):
    source = described(collection)
    target = candidate(collection, "http://target.example/", "Target").record
    first, second = rows_of(collection)
    edited = first | {key: second[key] for key in ("Record", "URL", "Version")}
    edited |= {"Language": "English", "Subjects": edited["Subjects"].rpartition("\n")[0], "Other fields": "Funder: Us"}
    assert brought_back(collection, [edited]).problems == []
    details = [{"label": "Funder", "text": "Us"}]
    assert fields_of(target) == EVERY_FIELD | {"subjects": EVERY_FIELD["subjects"][:2], "details": details}
    assert (fields_of(source), target.revisions.count()) == (EVERY_FIELD, 1)
    assert brought_back(collection, [edited]).changes == []


def test_an_emptied_cell_empties_its_field_and_a_missing_column_or_row_changes_nothing(collection):
    record = described(collection)
    other = candidate(collection, "http://other.example/").record
    row = rows_of(collection)[0] | {"Rights": "", "Notes": "", "Title": "", "Places": "", "Names": "(Automatic)"}
    del row["Abstract"], row["Geographic coverage"]
    brought_back(collection, [row])
    names = [{"name": "Placeholder, Penny", "kind": "personal", "role": ""}]
    changed = {"rights": "", "notes": [], "places": [], "title": "Penny for Governor", "names": names}
    assert fields_of(record) == EVERY_FIELD | changed
    assert not {"title", "names"} & record.set_by_hand and not other.revisions.exists()


def test_what_has_changed_here_since_the_export_is_neither_undone_nor_overwritten(collection, record):
    (row,) = rows_of(collection)
    captured(record.site, "Newer words")
    edit_record(refreshed(record.site), Edit({"rights": "Colleague's", "date": "2002"}), None)
    row |= {"Rights": "Mine", "Collector": "Us"}
    assert brought_back(collection, [row]).clashes == 1
    record.refresh_from_db()
    assert (record.title, record.date, record.rights, record.collector) == ("Newer words", "2002", "Colleague's", "Us")
    assert record.edited == ["collector", "date", "rights"]
    assert plan_sheet(collection, saved([{"URL": "penny.example", "Date": "2003", "Notes": "New"}])).clashes == 1
    brought_back(collection, [row], replace=True)
    assert (fields_of(record)["rights"], record.date) == ("Mine", "2002")


def test_a_faulty_cell_or_row_is_named_and_the_rest_is_taken(collection, record):
    edit_record(record, Edit({"publisher": "東京"}), None)
    kept, merged = (candidate(collection, f"http://{name}.example/") for name in ("kept", "merged"))
    first, second, third = rows_of(collection)
    merge_sites(merged, kept, None)
    foreign = candidate(create_collection("other", template="election"), "http://foreign.example/").record
    rows = [
        first | {"Finding aid": "javascript:alert(1)", "Language": "Elvish", "Rights": "Free", "Date": "1"},
        first
        | {"Date": "2", "Names": "A | personal | author | B | corporate", "Subjects": "S | lcsh | ftp://a.example/"},
        second | {"Version": first["Version"], "Rights": "Sorted badly"},
        third | {"Rights": "Merged"},
        first | {"Record": foreign.pk, "Rights": "Not ours", "Version": ""},
    ]
    plan = plan_sheet(collection, saved([row | {"Checked by": "Me"} for row in rows], "windows-1252"))
    assert [(each.field, each.value) for each in plan.changes] == [("rights", "Free")]
    assert [(each.row, each.column) for each in plan.problems] == [
        *((2, column) for column in ("Language", "Publisher", "Finding aid", "Date")),
        *((3, column) for column in ("Names", "Subjects", "Publisher")),
        *((number, "") for number in (4, 5, 6)),
    ]
    assert "question marks" in plan.problems[1].reason and plan.unread == ["Checked by"]
    with pytest.raises(ValidationError, match="no row of headings"):
        plan_sheet(collection, b"Name,Party\nPenny,Green\n")


@pytest.mark.parametrize("is_long", [False, True])
def test_the_page_makes_the_changes_that_it_showed_and_no_others(collection, record, cast, monkeypatch, is_long):
    monkeypatch.setattr(queue, "SHORT", 1 if is_long else 1000)
    staff = cast.client("cataloguer")
    content = saved([rows_of(collection)[0] | {"Rights": "Café <b>", "Date": "2002"}], "windows-1252")

    def upload(**more):
        return staff.post(PAGE, {"action": "sheet", "file": SimpleUploadedFile("ours.csv", content), **more})

    assert '<select name="encoding"' in upload().text
    preview = upload(encoding="windows-1252").url
    page = staff.get(preview).text
    assert "2 fields in 1 record" in page and "<ins>Café &lt;b&gt;</ins>" in page and not record.revisions.exists()
    assert "Café" not in cast.client("curator").get(preview, follow=True).text
    edit_record(record, Edit({"date": "Colleague's"}), None)
    then = staff.post(preview).url
    run_tasks()
    assert "Changed 1 field. 1 is left as it was" in staff.get(then, follow=True).text
    assert (fields_of(record)["rights"], record.date) == ("Café <b>", "Colleague's")
    assert record.revisions.first().actor.username == "cataloguer"
    assert "no longer waiting" in staff.post(preview, follow=True).text and not RecordSheet.objects.exists()


def test_the_api_and_the_command_preview_and_apply(collection, record, cast, tmp_path, capsys):
    api, address = cast.api("cataloguer"), "/api/v1/collections/vote/"
    (row,) = rows_of(collection)
    file = SimpleUploadedFile("ours.csv", saved([row | {"Notes": "One\nTwo"}]))
    preview = api.post(f"{address}preview-record-sheet/", {"file": file}).json()
    change = {"row": 2, "record": record.pk, "field": "notes", "before": [], "after": ["One", "Two"], "is_clash": False}
    assert (preview["changes"], fields_of(record)["notes"]) == ([change], [])
    outcome = api.post(f"{address}apply-record-sheet/", {"sheet": preview["sheet"]}, content_type="application/json")
    assert (outcome.json(), fields_of(record)["notes"]) == ({"changed": 1, "left": 0}, ["One", "Two"])
    (path := tmp_path / "ours.csv").write_bytes(saved([row | {"Notes": "Three", "Date": "2002"}]))
    call_command("import_records", path, "--dry-run", collection="vote")
    said = capsys.readouterr()
    assert "Date: “” to “2002”" in said.out and "--replace takes it" in said.err and not fields_of(record)["date"]
    call_command("import_records", path, "--replace", collection="vote")
    assert Record.objects.values_list("notes", "date").get() == (["Three"], "2002")


@pytest.mark.parametrize("text", ["5 November 2002", "Nov-02", "TRUE", "50%", "1,000", "(5)", "1:30 pm", "1e5", "0012"])
def test_what_excel_would_change_is_guarded(text):
    assert guarded(text) == f"'{text}"


WORDS = st.lists(st.sampled_from([*"'=-0a1 ,;\"|\\#é", "May 2", "true", "007"]), max_size=5).map("".join)


@given(name=WORDS, publisher=WORDS)
def test_any_text_comes_back_as_it_went(name, publisher):
    values = cleaned({"publisher": publisher, "names": [{"name": name, "kind": "family", "role": "owner"}]})
    rows = [["Record", "URL", "Publisher", "Names"], ["1", "a.example", *(cell_of(*each) for each in values.items())]]
    (row,) = read_table("".join(csv_text(map(guarded, each) for each in rows)).encode()).rows
    assert {field: value_of(field, cell, []) for field, cell in row.cells.items()} == values
