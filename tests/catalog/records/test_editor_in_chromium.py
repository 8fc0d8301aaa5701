import io

import openpyxl
from playwright.sync_api import expect

from catalog.models import Record
from catalog.records.publication import publish_collection
from catalog.sheets.columns import HEADINGS
from tests.catalog.steps import candidate, captured, imported, mods
from tests.support.browser import assert_accessible, chromium, new_visitor


def test_a_cataloguer_works_and_a_reader_cites_on_accessible_pages(live_server, collection, cast, tmp_path):
    site = candidate(collection)
    for days in range(3):
        captured(site, "Home", days)
    publish_collection(collection, None)
    imported(collection, mods(f"<identifier>{'long' * 40}</identifier>"))
    session = cast.client("cataloguer").cookies["sessionid"].value
    with chromium() as browser:
        page = new_visitor(browser)
        page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.goto(f"{live_server.url}/staff/collections/vote/records/patterns/candidate/")
        page.get_by_label("Alternative title").fill("{name} of {state:code}")
        expect(page.locator("#preview")).to_contain_text("Penny Placeholder of AK")
        page.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="Records", exact=True).click()
        page.get_by_role("link", name="Placeholder, Penny").click()
        subjects = page.get_by_role("group", name="Subjects")
        subjects.get_by_role("button", name="Remove").first.click()
        for heading in ("Ferries--place: Juneau", "Tea"):
            subjects.get_by_label("Heading").last.fill(heading)
        subjects.get_by_role("button", name="Move up").last.click()
        assert_accessible(page)
        page.get_by_role("button", name="Save", exact=True).click()
        page.get_by_role("link", name="Look at it").click()
        assert_accessible(page)
        page.get_by_role("button", name="Accept").click()
        expect(page.get_by_text("The imported record is accepted.")).to_be_visible()
        page.set_viewport_size({"width": 360, "height": 800})
        page.get_by_role("link", name="See the record").click()
        page.get_by_role("button", name="Copy the citation").click()
        expect(page.get_by_role("status")).to_have_text("Copied")
        assert "“Penny Placeholder of AK”" in page.evaluate("navigator.clipboard.readText()")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert_accessible(page)
        page.goto(f"{live_server.url}/staff/collections/vote/records/")
        page.get_by_role("link", name="Import and export").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download as xlsx").click()
        book = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
        book.active.cell(2, HEADINGS.index("Rights") + 1).value = "Free to use"
        book.save(tmp_path / "records.xlsx")
        page.get_by_label("Changed spreadsheet").set_input_files(tmp_path / "records.xlsx")
        page.get_by_role("button", name="Preview the changes").click()
        expect(page.locator("ins")).to_have_text("Free to use")
        assert_accessible(page)
        page.get_by_role("button", name="Make the changes").click()
        expect(page.get_by_text("Changed 1 field.")).to_be_visible()
    assert Record.objects.get().subject_headings[1:] == ["Democratic Party (AK)", "Tea", "Ferries--Juneau"]
