import pytest
from selectolax.lexbor import LexborHTMLParser

from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.publication import publish_collection
from collection.sites.producers import rename_producer
from tests.catalog.steps import candidate, captured, refreshed
from tests.support import make
from tests.support.forms import as_shown, confirm

WORKLIST = "/staff/collections/vote/records/"


@pytest.fixture
def site(collection):
    return candidate(collection)


@pytest.fixture
def staff(cast):
    return cast.client("cataloguer")


def opened(staff, site):
    """What a browser would send from the editor, untouched."""
    data = {}
    for control in LexborHTMLParser(staff.get(editor(site)).text).css(".editor :is(input, select, textarea)"):
        if control.attributes.get("type") != "checkbox" or "checked" in control.attributes:
            chosen = control.css_first("option[selected]") or control
            text = control.text() if control.tag == "textarea" else chosen.attributes.get("value")
            data.setdefault(control.attributes["name"], []).append(text or "")
    return data


def editor(site):
    return f"/staff/records/{site.record.pk}/"


def test_the_editor_says_how_a_wrong_field_of_the_site_is_corrected(cast, staff, site):
    link = f"/staff/sites/{site.pk}/edit/"
    text = staff.get(editor(site)).text
    assert "ask a curator to correct it" in text and link not in text
    assert link in cast.client("curator").get(editor(site)).text


def test_saving_untouched_freezes_nothing_even_if_the_record_has_moved_on(staff, site):
    form = opened(staff, site)
    captured(site, "Newer")
    assert staff.post(editor(site), form).status_code == 302
    record = refreshed(site)
    assert (record.edited, record.title, record.revisions.count()) == ([], "Newer", 0)


def test_repeatable_fields_are_kept_in_order_and_outlast_changes_to_the_site(staff, site):
    changes = {
        "names": ["Friends of Penny", "", "Placeholder, Penny"],
        "names_kind": ["corporate", "", "personal"],
        "names_role": ["sponsor", "", ""],
        "subjects": ["Ferries -- Place: Juneau--period: 2002"],
        "subjects_scheme": ["lcsh"],
        "places": [""],
    }
    staff.post(editor(site), opened(staff, site) | changes)
    rename_producer(site.producer, "Holder, Penny", None)
    record = refreshed(site)
    assert [entry["name"] for entry in record.names] == ["Friends of Penny", "Placeholder, Penny"]
    assert record.subjects == [
        {"parts": [["topic", "Ferries"], ["place", "Juneau"], ["period", "2002"]], "scheme": "lcsh"}
    ]
    assert (record.places, record.sort_name) == ([], "friends of penny") and "Penny Holder" in record.abstract
    assert 'value="Ferries--place: Juneau--period: 2002">' in staff.get(editor(site)).text


def test_a_mistake_stands_beside_its_field_and_what_was_typed_stays(staff, site):
    reply = staff.post(editor(site), opened(staff, site) | {"publisher": "x" * 501, "places": ["Typed"]})
    assert list(reply.context["form"].errors) == ["publisher"] and 'value="Typed"' in reply.text
    assert not refreshed(site).edited


def test_two_cataloguers_do_not_overwrite_each_other(staff, site):
    form = opened(staff, site)
    edit_record(site.record, Edit({"title": "Hers", "publisher": "Her press"}), None)
    reply = staff.post(editor(site), form | {"title": "His"})
    assert "just changed this to “Hers”" in reply.text and refreshed(site).title == "Hers"
    staff.post(editor(site), form | {"title": "His", "seen": reply.context["form"]["seen"].value()})
    assert Record.objects.values_list("title", "publisher").get() == ("His", "Her press")


def test_history_shows_each_change_and_undoes_it(staff, site):
    constructed = site.record.title
    for title in ("First", "Second"):
        staff.post(editor(site), {"title": title})
    staff.post(editor(site), {"title": "", "automatic": "title"})
    assert refreshed(site).title == constructed
    page = staff.get(f"{editor(site)}history/").text
    assert "<del>First</del>" in page and "<ins>Second</ins>" in page and "Drafted" in page
    titles = []
    for revision in list(site.record.revisions.all()):
        staff.post(f"{editor(site)}history/{revision.pk}/undo/")
        titles.append(refreshed(site).title)
    assert titles == ["Second", "First", constructed] and not refreshed(site).edited


@pytest.mark.both_databases
def test_the_worklist_finds_what_needs_work_and_the_editor_goes_through_it(staff, site, collection):
    bare, last = (make.approved_site(collection, f"http://{name}.example/") for name in ("bare", "zed"))
    query = "?work=no-subjects"
    assert list(staff.get(WORKLIST + query).context["listing"].page) == [bare.record, last.record]
    done = {"title": "Done", "subjects": "Ferries", "then": "publish next"}
    assert staff.post(editor(bare) + query, done)["Location"] == editor(last) + query
    assert staff.post(editor(last) + query, done)["Location"] == WORKLIST + query
    assert list(staff.get(WORKLIST, {"work": "untouched", "q": "governors"}).context["listing"].page) == [site.record]
    assert Record.objects.filter(state="published").count() == 2


def test_records_are_edited_and_withdrawn_together(staff, site, collection):
    other, party = candidate(collection, "http://sam.example/"), make.approved_site(collection, kind="party")
    ticked = {"id": [site.record.pk, party.record.pk], "action": "edit"}
    assert "Edit 2 records together" in staff.post(WORKLIST, ticked).text

    def edit(chosen, query="", **change):
        return staff.post(WORKLIST + query, as_shown(staff.post(WORKLIST + query, chosen), "confirmed") | change)

    assert "Write what to add" in edit(ticked, change="add subjects").text
    edit(ticked, change="add subjects", text="Ferries")
    assert "Write the new text" in edit(ticked, change="set abstract").text
    assert refreshed(site).abstract
    edit(ticked, change="clear abstract", text="Left over")
    assert not refreshed(site).abstract
    everything = ticked | {"everything": "on"}
    edit(everything, "?type=candidate", change="remove subjects", text="elections--alaska")
    edit(everything, change="set language", language="fre")
    edit(ticked, change="automatic", field="language")
    rest = ["Governors--Elections", "Democratic Party (AK)"]
    assert [(refreshed(each).subject_headings, refreshed(each).language) for each in (site, other, party)] == [
        *(([*rest, "Ferries"], ""), (rest, "fre"), (["Political parties", "Ferries"], "")),
    ]
    publish_collection(collection, None)
    confirm(staff.post(WORKLIST, ticked | {"action": "withdraw"}))
    staff.post(WORKLIST, {"everything": "on", "action": "publish"})
    assert [refreshed(each).state for each in (site, other, party)] == ["withdrawn", "published", "withdrawn"]


def test_the_api_edits_and_withdraws(cast, site, collection):
    api, url = cast.api("cataloguer"), f"/api/v1/records/{site.record.pk}/"

    def send(method, address, data):
        return getattr(api, method)(address, data, "application/json").json()

    shown = send("patch", url, {"names": [{"name": "Club"}], "subjects": [{"heading": "place: Juneau"}]})
    assert shown["subjects"] == [{"heading": "place: Juneau", "label": "Juneau", "scheme": ""}]
    assert send("patch", url, {"names": shown["names"], "automatic": ["subjects"]})["subjects"][0]["label"] != "Juneau"
    assert set(send("patch", url, {"language": "English", "title": "\x01"})["fields"]) == {"language", "title"}
    order = {"records": [site.record.pk], "set": {"publisher": "Ours"}, "add": {"places": ["Juneau"]}}
    assert send("post", "/api/v1/collections/vote/edit-records/", order) == {"changes": 2, "left_out": []}
    assert api.get(f"{url}history/").json()["count"] == 4
    api.post(f"{url}publish/")
    assert send("post", f"{url}withdraw/", {"reason": "In error"})["state"] == "withdrawn"


def test_notes_uris_and_a_finding_aid_reach_the_page_the_history_the_api_and_dublin_core(cast, staff, site):
    uri, aid = "https://id.example/n1", "https://aids.example/12"
    form = opened(staff, site) | {"names_uri": [uri, ""], "notes": ["A <note>"], "finding_aid": [aid]}
    for field in ("names_uri", "subjects_uri", "finding_aid"):
        assert "is not a web address" in staff.post(editor(site), form | {field: ["javascript:alert(1)"]}).text
    staff.post(editor(site), form | {"subjects_uri": [f"{uri}[2]"]})
    address = site.record.get_absolute_url()
    page = staff.get(address).text
    assert all(said in page for said in (f'href="{uri}"', f'href="{uri}%5B2%5D"', f'href="{aid}"', "A &lt;note&gt;"))
    assert f"<ins>Placeholder, Penny &lt;{uri}&gt;</ins>" in staff.get(f"{editor(site)}history/").text
    assert all(said in staff.get(f"{address}dc.xml").text for said in (f">{uri}<", f">{aid}<", ">A &lt;note&gt;<"))
    api = cast.api("cataloguer")
    shown = api.get(f"/api/v1{address}").json()
    assert (shown["names"][0]["uri"], shown["notes"], shown["finding_aid"]) == (uri, ["A <note>"], aid)
    sent = {name: shown[name] for name in Record.DESCRIPTIVE}
    assert api.patch(f"/api/v1{address}", sent, content_type="application/json").status_code == 200
    staff.post(editor(site), opened(staff, site))
    assert site.record.revisions.count() == 1
