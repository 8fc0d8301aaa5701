"""Lists as people really save and type them."""

import io
import subprocess
import sys
import zipfile
from datetime import date

import openpyxl
import pytest
from django.core.exceptions import ValidationError

from collection.seedlists import reader, workbook
from collection.seedlists.cells import addresses_in
from tests.support.lists import imported, listed, ods, reasons, text, verdicts, xls, xlsx
from tests.support.small_files import WORKBOOKS

HEADER = ["Name", "Campaign website", "Party", "District"]
ROWS = [["Núñez, Zoë", "zoe.example", "Green", 7], ["Roe; Ray", "https://ray.example/?a=1,2", "R", 12]]
TABLE = [HEADER, *ROWS]
FORMS = {
    "csv": text(TABLE),
    "semicolons": text(TABLE, delimiter=";"),
    "tsv in UTF-16": text(TABLE, delimiter="\t").encode("utf-16"),
    "old Mac": text(TABLE, lineterminator="\r").encode(),
    "separator line": "sep=;\n" + text(TABLE, delimiter=";"),
    "fenced": f"```csv\n{text(TABLE)}```\n",
    "title": text([["Candidates' web sites"], ["Source:", "https://board.example/"], [], *TABLE]),
    "repeated header": text([HEADER, ROWS[0], [], [cell.upper() for cell in HEADER], ROWS[1]]),
    "two tables": text([HEADER, ROWS[0], ["District", "Party", "URL", "Name"], ROWS[1][::-1]]),
    "reversed": text([row[::-1] for row in TABLE]),
    "accents apart": text(TABLE).replace("ñ", "n\u0303").replace("z, Z", "z,\u00a0Z"),
    "xlsx": xlsx({"Notes": [["Ask Pat about these"]], "List": [["Title"], [], *([None, *row] for row in TABLE)]}),
    "xls": xls({"A": [HEADER, ROWS[0]], "B": [HEADER[::-1], ROWS[1][::-1]]}),
    "ods": ods({"List": TABLE}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_list_gives_the_same_sites(collection, form):
    assert verdicts(imported(collection, FORMS[form])) == ["new", "new"]
    assert listed(collection, "URL", "Name", "Producer type", "Party", "District") == [
        ("http://zoe.example/", "Núñez, Zoë", "Candidate", "Green", "7"),
        ("https://ray.example/?a=1,2", "Roe; Ray", "Candidate", "Republican", "12"),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "a.example\nhttps://b.example/x;y,z\nc.example\n",
        "Webadressen\na.example\nhttps://b.example/x;y,z\nc.example\n",
        "- a.example.\n* <https://b.example/x;y,z>\n3. [C](http://c.example)\n",
        '# Scores; then addresses\n#\n1;"a.example"\n2;"https://b.example/x;y,z"\n0;"c.example"\n',
    ],
)
def test_plain_lists(collection, content):
    assert verdicts(imported(collection, content)) == ["new"] * 3
    assert listed(collection, "URL") == [("http://a.example/",), ("https://b.example/x;y,z",), ("http://c.example/",)]


@pytest.mark.parametrize("mark", [" ", ", ", ";"])
def test_addresses_on_one_line_are_so_many_sites(collection, mark):
    assert verdicts(imported(collection, mark.join(["a.example", "https://b.example/x", "c.example"]))) == ["new"] * 3


def test_without_a_header_columns_are_known_by_their_cells(collection):
    imported(collection, "Ann Ant,,Candidate,Ohio\nBo Bee,bo.example,Candidate,Iowa\n")
    assert listed(collection, "Name", "URL", "Producer type", "State") == [
        ("Ann Ant", "", "Candidate", "Ohio"),
        ("Bo Bee", "http://bo.example/", "Candidate", "Iowa"),
    ]


def test_a_bad_first_row_is_not_taken_for_a_header(collection):
    assert list(reasons(imported(collection, "htp//a.example\nb.example\n"))) == [1]


def test_the_header_can_be_named(collection):
    content = "Wer,Wo\nAnn Ant,Ohio\nBo Bee,Iowa\n"
    imported(collection, content, header_row=1, columns={"wer": "name", "B": "State"}, producer_type="Candidate")
    assert listed(collection, "Name", "State") == [("Ann Ant", "Ohio"), ("Bo Bee", "Iowa")]


def test_repeated_headings_give_several_values(collection):
    imported(collection, "URL,Type,Issues,Issues,URL\na.example,Advocacy,Arts,Peace,b.example\n")
    assert listed(collection, "Issues", "All seeds") == [("Arts; Peace", "http://a.example/\nhttp://b.example/")]


def test_sheets_are_chosen_and_rows_name_theirs(collection):
    sheets = {"Old": [["URL"], ["old.example"]], "A": [["URL"], ["a.example"]], "B": [["URL"], ["b.example"], ["oops"]]}
    book = xlsx(sheets, hidden=["Old"])
    report = imported(collection, book, dry_run=True)
    assert [(row["sheet"], row["row"]) for row in report.to_json()["rejected"]] == [("B", 3)]
    assert report.notes == ["Sheets left out: Old."]
    imported(collection, book, sheets=["old", "A"])
    assert listed(collection, "URL") == [("http://old.example/",), ("http://a.example/",)]
    with pytest.raises(ValidationError, match=r"no sheet “C”. It has: Old, A, B"):
        imported(collection, book, sheets=["C"])


def test_a_workbooks_dates_and_numbers(collection):
    kind = collection.producer_types.get(slug="press")
    kind.fields.create(key="founded", label="Founded", kind="date")
    kind.fields.create(key="share", label="Share", kind="number")
    imported(collection, xlsx({"A": [["URL", "Founded", "Share"], ["a.example", date(2001, 2, 3), 0.1 + 0.2]]}))
    assert listed(collection, "Founded", "Share") == [("2001-02-03", "0.3")]


@pytest.mark.parametrize(
    "cell",
    [
        *("J.Smith", "report.xlsx", "438", "3.5", "St. Louis", "EPA", "ann@a.example", "ftp://a.example/"),
        *("See a.example for more.", "https://a.example/page (archiving)", "Link: https://a.example/"),
    ],
)
def test_a_stray_cell_is_no_address(cell):
    with pytest.raises(ValidationError):
        addresses_in(cell)


@pytest.mark.parametrize("cell", ["", "n/a", "N.A.", "#N/A", "?", "—", "None", "no website", "TBD"])
def test_ways_of_saying_nothing(cell):
    assert addresses_in(cell) == []


@pytest.mark.parametrize(
    ("cell", "urls"),
    [
        ("https://a.example/Annual Report.pdf", ["https://a.example/Annual%20Report.pdf"]),
        ("https://a.example/x; https://b.example/", ["https://a.example/x", "https://b.example/"]),
        ("https://a.example/?to=https://b.example/", ["https://a.example/?to=https://b.example/"]),
        ("WWW.Example.CO.UK.", ["http://www.example.co.uk/"]),
        ("127.0.0.1:8080/a", ["http://127.0.0.1:8080/a"]),
    ],
)
def test_addresses(cell, urls):
    assert addresses_in(cell) == urls


def other_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("letter.txt", "Dear all")
    return file.getvalue()


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a.example", "x"
    book.save(file := io.BytesIO())
    return file.getvalue()


REFUSED = {
    "is empty": b" \n,,\n",
    "not a list": b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 20,
    "No web addresses": b"Dear all,\nthe meeting is at noon.\nYours, Pat\n",
    "no rows": b"URL,Name\n",
    "damaged": FORMS["xlsx"][:2000],
    "not a spreadsheet": other_zip(),
    "stray cells": far_corner(),
    "Row 2 has a quotation mark": b'URL,Name\na.example,"Ann\nb.example,Bo\nc.example,Cy\n',
    "500 columns": b"URL" + b",x" * 500 + b"\na.example\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_is_no_list_is_refused_in_a_line(collection, cause):
    with pytest.raises(ValidationError, match=cause) as refusal:
        imported(collection, REFUSED[cause])
    assert len(refusal.value.messages) == 1
    assert not collection.producers.exists()


@pytest.mark.parametrize("form", WORKBOOKS)
def test_a_small_workbook_that_unpacks_to_a_great_deal_is_refused(form):
    make, words = WORKBOOKS[form]
    with pytest.raises(ValidationError, match=words):
        reader.read_sheets(make())


AS_ON_MACOS = """
import resource, sys, types
from collection.seedlists import workbook
if sys.platform != "darwin":
    usage = resource.getrusage
    resource.getrusage = lambda who: types.SimpleNamespace(ru_maxrss=1024 * usage(who).ru_maxrss)
    sys.platform = "darwin"
workbook.MIN_MEMORY = 50_000_000
sys.exit(workbook.main(1000))
"""


def test_the_memory_for_a_workbook_is_limited_on_macos_too():
    book = WORKBOOKS["huge dimensions"][0]()
    ended = subprocess.run([sys.executable, "-c", AS_ON_MACOS], input=book, capture_output=True, timeout=120)
    assert ended.returncode == workbook.TOO_WIDE


@pytest.mark.parametrize("save", [xlsx, xls])
def test_cells_keep_their_places_in_a_workbook(save):
    book = save({"Empty": [], "List": [[], [], [None, None, "a.example", None, "x"], [], [None, "b"]]})
    (sheet,) = reader.read_sheets(book)
    assert sheet.rows == [(3, ["", "", "a.example", "", "x"]), (5, ["", "b"])]


def test_the_limit_on_rows(collection, monkeypatch):
    with pytest.raises(ValidationError, match="more than 250,000 rows"):
        imported(collection, b"a.example\n" * 260_000)
    monkeypatch.setattr(reader, "MAX_ROWS", 3)
    rows = [["URL"], *([f"s{n}.example"] for n in range(1100))]
    assert len(imported(collection, text(rows[:4])).outcomes) == 3
    for content in (text(rows[:5]), xlsx({"A": rows})):
        with pytest.raises(ValidationError, match="more than 3 rows"):
            imported(collection, content)
