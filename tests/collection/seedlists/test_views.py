"""Uploading, previewing and importing a list, on the staff pages and through the API."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from selectolax.lexbor import LexborHTMLParser

from collection.models import SeedList, Term
from collection.seedlists.options import ADD
from collection.seedlists.uploads import discard_old
from tests.support import make
from tests.support.lists import imported, listed, xlsx

UPLOAD = "/staff/collections/vote/import/"
LIST = "Who,URL,Party,District\n<b>Ann</b>,a.example,Pirate,1\nBo,b.example,Dems,2\nCy,oops,D,3\n"


def press(client, page, button="", **changes):
    """Send the preview's form as a browser would."""
    form, data = LexborHTMLParser(page.text).css_first("main form"), {}
    for box in form.css("input"):
        if box.attributes["type"] != "checkbox" or "checked" in box.attributes:
            data.setdefault(box.attributes["name"], []).append(
                box.attributes.get("value", "on" * ("checked" in box.attributes)) or ""
            )
    for select in form.css("select"):
        chosen = select.css_first("option[selected]") or select.css_first("option")
        data[select.attributes["name"]] = chosen.attributes["value"] or ""
    if button:
        data[button] = form.css_first(f"button[name={button}]").attributes.get("value", "")
    return client.post(page.request["PATH_INFO"], data | changes, follow=True)


def test_a_pasted_list_is_previewed_corrected_and_imported(collection, cast):
    client = cast.client("curator")
    page = client.post(UPLOAD, {"text": LIST}, follow=True)
    assert "“Pirate” is not a term for Party." in page.text
    assert "<b>Ann" not in page.text
    corrections = {"column Who": "name", "value field:party Pirate": ADD, "value field:party Dems": "Democratic"}
    page = press(client, page, "import", approve="on", **corrections)
    assert "the preview has changed" in page.text
    assert not collection.producers.exists()
    assert not Term.objects.filter(label="Pirate").exists()
    assert b"4,rejected,oops,Cy" in make.body(press(client, page, "download"))
    report = press(client, page, "import")
    assert "The import is finished" in report.text
    assert "“oops” is not a web address" in report.text
    assert listed(collection, "Name", "Party", "Site status") == [
        ("<b>Ann</b>", "Pirate", "approved"),
        ("Bo", "Democratic", "approved"),
    ]
    assert press(client, page, "import").text.count("oops") == report.text.count("oops")  # a double click
    assert b"2,new,http://a.example/" in make.body(client.get(report.request["PATH_INFO"] + "?download"))
    assert not SeedList.objects.get().content


def test_the_preview_and_the_report_say_which_seeds_need_a_sign_in(collection, cast):
    client = cast.client("curator")
    text = "Name,URL,Frequency\nAnn,a.example,\nBo,m.facebook.com/bo.example,\nCy,x.com/cy_example,at whim\n"
    page = client.post(UPLOAD, {"text": text}, follow=True)
    assert "1 row has a seed on a platform that needs a sign-in (Facebook: 1)" in page.text  # Cy's is rejected
    assert "paste its cookies" in page.text
    assert b",Facebook\r\n" in make.body(press(client, page, "download"))
    report = client.get(press(client, page, "import").request["PATH_INFO"] + "?rows=sign-in")
    rows = LexborHTMLParser(report.text).css("table.import-rows tbody tr")
    assert [row.text().split() for row in rows] == [["3", "Bo", "http://m.facebook.com/bo.example", "Facebook"]]


def test_choosing_sheets(collection, cast):
    client = cast.client("nominator")
    book = xlsx({"A": [["URL"], ["a.example"]], "B": [["Link", "Who"], ["b.example", "Bo"]]})
    page = client.post(UPLOAD, {"file": SimpleUploadedFile("list.xlsx", book)}, follow=True)
    page = press(client, press(client, page, sheets=["B"]), **{"column Who": "name"})
    press(client, page, "import")
    assert listed(collection, "URL", "Name") == [("http://b.example/", "Bo")]


def test_a_nominator_cannot_approve_update_or_change_vocabularies(collection, cast):
    imported(collection, "URL,Name\nb.example,Old name\n")
    client = cast.client("nominator")
    page = client.post(UPLOAD, {"text": LIST + "Di,d.example,Dems,4\n"}, follow=True)
    asked = dict.fromkeys(("approve", "update", "add_terms"), "on") | {"column Who": "name"}
    asked |= {"value field:party Pirate": ADD, "value field:party Dems": "Democratic"}
    press(client, press(client, page, **asked), "import", **asked)
    assert listed(collection, "Name", "Site status") == [("Old name", "nominated"), ("Di", "nominated")]
    assert "Dems" not in Term.objects.get(label="Democratic").aliases


def test_update_mode_shows_its_changes_first(collection, cast):
    imported(collection, "URL,Name\na.example,Ann\n")
    client = cast.client("acquisition")
    page = press(
        client, client.post(UPLOAD, {"text": "URL,Name\na.example,Anne\n"}, follow=True), "import", update="on"
    )
    assert "Producer: Ann → Anne" in page.text
    assert listed(collection, "Name") == [("Ann",)]
    press(client, page, "import")
    assert listed(collection, "Name") == [("Anne",)]


def test_a_table_in_unknown_words_can_be_mapped(collection, cast):
    client = cast.client("curator")
    page = client.post(UPLOAD, {"text": "Wer;Alter\nAnn;30\nBo;40\n"}, follow=True)
    assert "say below what each column holds" in page.text
    page = press(client, press(client, page, header_row="1"), **{"column Wer": "name"})
    press(client, page, "import")
    assert listed(collection, "Name") == [("Ann",), ("Bo",)]


@pytest.mark.parametrize(("text", "error"), [("", "Choose a file"), ("Minutes of the meeting", "No web addresses")])
def test_what_is_no_list_stays_in_the_form(cast, text, error):
    page = cast.client("curator").post(UPLOAD, {"text": text})
    assert error in page.text
    assert f"{text}</textarea>" in page.text
    assert not SeedList.objects.exists()


def test_old_uploads_are_discarded(cast):
    for _ in range(2):
        cast.client("curator").post(UPLOAD, {"text": "a.example"})
    SeedList.objects.filter(pk=SeedList.objects.earliest("pk").pk).update(created_at=timezone.now() - timedelta(days=8))
    discard_old()
    assert SeedList.objects.count() == 1


def test_the_api(collection, cast):
    def post(**data):
        file = SimpleUploadedFile("list.csv", LIST.encode())
        return cast.api("curator").post("/api/v1/collections/vote/import-seeds/", {"file": file, **data})

    answer = post(dry_run=True).json()
    assert (answer["rows"], answer["new"], [row["row"] for row in answer["rejected"]]) == (3, 0, [2, 3, 4])
    assert "Columns left out: Who." in answer["notes"]
    assert post(value=["Dems=Democratic"], add_terms=True).json()["new"] == 2
    assert post(map=["Who=name"], update_existing=True).json()["updated"][1] == {"row": 3, "changes": "Producer: Bo"}
    refusal = post(producer_type="Wizard")
    assert refusal.status_code == 400
    assert "not a producer type" in refusal.json()["detail"]
