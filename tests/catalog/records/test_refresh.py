import json
from datetime import date

import pytest
from django.core.exceptions import ValidationError
from selectolax.lexbor import LexborHTMLParser

from access.policy.launches import undo_launch
from catalog.models import Record
from catalog.records.edits import Edit, edit_record
from catalog.records.publication import publish, publish_collection, withdraw
from collection.record_settings import set_active_site_unlinked, set_key_date
from collection.sites.merge import merge_sites
from collection.sites.producers import rename_producer
from tests.catalog.steps import candidate, captured, refreshed
from tests.support import make
from tests.support.forms import confirm
from tests.support.web import small_site


def test_approval_makes_a_draft_that_the_public_cannot_see(collection, reader):
    assert not hasattr(make.nominated_site(collection, "http://other.example/"), "record")
    record = make.approved_site(collection).record
    assert (record.state, record.title) == ("draft", "site.example")
    assert reader.get(record.get_absolute_url()).status_code == 404


def test_a_capture_suggests_title_abstract_and_language(collection, web):
    record = refreshed(make.capture(make.approved_site(collection, web().url())).site)
    assert (record.title, record.abstract, record.language) == ("Penny Placeholder for Governor", "A test site.", "ger")


def test_a_junk_title_gives_way_to_the_producers_name(collection, web):
    site = make.approved_site(collection, web(small_site(" HOME ")).url(), "Sample, Sam")
    assert refreshed(make.capture(site).site).title == "Sample, Sam"


def test_a_cataloguers_edit_outlasts_later_captures(cast, collection, web):
    site = make.approved_site(collection, web().url())
    cast.client("cataloguer").post(f"/staff/records/{site.record.pk}/", {"title": "Our own title"})
    record = refreshed(make.capture(site).site)
    assert (record.title, record.abstract) == ("Our own title", "A test site.")
    assert site.events.get(kind="record-edited").actor.username == "cataloguer"


def test_a_pages_title_stays_text(collection, web, reader):
    site = web(small_site("&lt;script&gt;alert(1)&lt;/script&gt; \x01"))
    page = reader.get(make.public_capture(collection, site.url()).site.record.get_absolute_url()).text
    assert ">&lt;script&gt;alert(1)&lt;/script&gt;</h1>" in page and "<script>" not in page


def test_publishing_twice_changes_nothing(collection):
    site = make.approved_site(collection)
    assert [publish_collection(collection, None).published for _ in range(2)] == [1, 0]
    assert site.events.filter(kind="published").count() == 1


def test_a_cataloguer_publishes_but_cannot_launch(cast, collection, reader):
    record = make.approved_site(collection).record
    confirm(cast.client("cataloguer").post(f"/staff/records/{record.pk}/publish/", {"launch": ""}))
    assert Record.objects.get().state == "published"
    assert reader.get(record.get_absolute_url()).status_code == 404


@pytest.mark.parametrize(("policy", "why"), [("opt-out", "notice"), ("opt-in", "permission")])
def test_publishing_says_why_sites_stay_closed(collection, web, policy, why):
    collection.policy = policy
    collection.save()
    make.capture(make.approved_site(collection, web().url()))
    said = str(publish_collection(collection, None))
    assert "0 sites are open to the public; 1 stays closed" in said and why in said


def test_a_record_takes_in_changes_to_its_site(collection, reader):
    site = make.approved_site(collection, name="Sample, Sam")
    publish_collection(collection, None)
    rename_producer(site.producer, "Specimen, Sam", None)
    assert refreshed(site).title == "Specimen, Sam"
    assert [
        reader.get("/collections/vote/", {"q": name}).context["drill"].count for name in ("sample", "specimen")
    ] == [1, 1]


def test_a_merged_sites_record_leads_to_the_one_that_was_kept(collection, reader):
    merged, kept = (make.approved_site(collection, f"http://{name}.example/") for name in ("old", "new"))
    edit_record(merged.record, Edit({"title": "Old", "publisher": "Press"}), None)
    edit_record(kept.record, Edit({"title": "New"}), None)
    publish_collection(collection, None)
    withdraw(Record.objects.filter(site=merged), None)
    with pytest.raises(ValidationError, match="is withdrawn"):
        merge_sites(merged, kept, None)
    publish(collection, Record.objects.all(), None, launching=False, withdrawn_too=True)
    merge_sites(merged, kept, None)
    assert Record.objects.values_list("title", "publisher").get(site=kept) == ("New", "Press")
    for ending in ("", "dc.xml"):
        assert (
            reader.get(merged.record.get_absolute_url() + ending)["Location"] == kept.record.get_absolute_url() + ending
        )
    assert reader.get(f"/api/v1/records/{merged.record.pk}/").json()["id"] == kept.record.pk
    withdraw(Record.objects.all(), None)
    assert reader.get(merged.record.get_absolute_url(), follow=True).status_code == 410


def test_a_record_merged_into_a_draft_says_so(collection, reader):
    merged = make.approved_site(collection)
    publish_collection(collection, None)
    merge_sites(merged, make.approved_site(collection, "http://draft.example/"), None)
    page = reader.get(merged.record.get_absolute_url()).text
    assert "merged into another" in page and "draft.example" not in page


def test_a_withdrawn_record_answers_with_its_note_alone_until_it_is_published_again(cast, collection, reader, replay):
    site, staff = candidate(collection), cast.client("cataloguer")
    captured(site, "Okapi")
    publish_collection(collection, None)
    address, raw = site.record.get_absolute_url(), f"/web/2002id_/{site.url}"
    staff.post(f"/staff{address}withdraw/", {"reason": "Catalogued in error."})
    publish_collection(collection, None)
    for ending in ("", "mods.xml", "dc.xml", "record.json"):
        reply = reader.get(address + ending)
        assert reply.status_code == 410 and "Catalogued in error." in reply.text
        assert "Okapi" not in reply.text and "Placeholder" not in reply.text
    assert replay.get(raw, follow=True).status_code != 200 and "it is withdrawn" in staff.get(address).text
    confirm(staff.post(f"/staff{address}publish/"))
    assert reader.get(address).status_code == replay.get(raw, follow=True).status_code == 200
    undo_launch(collection, None)
    assert reader.get(address).status_code == 404


@pytest.mark.both_databases
def test_the_title_comes_from_the_capture_nearest_the_key_date(collection):
    site = candidate(collection)
    for title, days in (("Early", -30), ("Eve", -1), ("After", 2), ("Domain for sale", 400)):
        captured(site, title, days)
    record = refreshed(site)
    assert record.title == record.alternative_title and record.years == [2002, 2003]
    set_key_date(collection, date(2002, 11, 5))
    assert refreshed(site).title == "Eve"


def test_the_page_says_which_capture_its_button_opens_and_leads_to_the_others(collection, reader):
    site = candidate(collection)
    for days in (0, 2):
        captured(site, "Penny", days)
    publish_collection(collection, None)
    page = LexborHTMLParser(reader.get(site.record.get_absolute_url()).text)
    assert "As it was on 7 November 2002." in page.css_first(".archived").text()
    assert len(page.css(page.css_first(".archived a[href^='#']").attributes["href"] + " li")) == 2


def test_the_page_has_every_attribute_a_timeline_and_data_for_machines(collection, reader):
    site = candidate(collection)
    for days in range(-10, 10):
        captured(site, "Penny &lt;/script&gt; for Alaska", days)
    publish_collection(collection, None)
    address = site.record.get_absolute_url()
    page = LexborHTMLParser(reader.get(address).text)
    facts = {label.text(): text.text() for label, text in zip(page.css("dt"), page.css("dd"), strict=True)}
    assert facts.keys() >= {
        *("Title", "Alternative title", "Name", "Abstract", "Dates captured", "Subjects", "Language", "Genre"),
        *("Active site", "Collection", "Identifier"),
    }
    assert (facts["Dates captured"], facts["Language"]) == ("26 October 2002 – 14 November 2002", "German")
    days = [each.attributes["datetime"][:10] for each in page.css("time")]
    assert (len(days), days[0], days[-1]) == (8, "2002-10-26", "2002-11-14")
    assert page.css_first("#citation").text() == (
        "Placeholder, Penny. “Penny </script> for Alaska”. Web site at http://penny.example/, captured "
        f"26 October 2002 – 14 November 2002. Test Election, Gleanery. http://localhost:8000{address}"
    )
    data = json.loads(page.css_first("script[type='application/ld+json']").text())
    assert (data["name"], data["inLanguage"]) == ("Penny </script> for Alaska", "de")
    download = reader.get(f"{address}record.json").json()
    assert download == reader.get(f"/api/v1{address}").json() and download["values"]["state"] == ["Alaska"]


def test_an_unlinked_active_site_is_a_link_in_no_format(collection, reader):
    site = candidate(collection)
    publish_collection(collection, None)
    set_active_site_unlinked(site, True, None)
    page, mods, dc, download = (
        reader.get(site.record.get_absolute_url() + ending) for ending in ("", "mods.xml", "dc.xml", "record.json")
    )
    assert site.url in page.text and f'"{site.url}"' not in page.text
    assert "Active site" not in mods.text and site.url not in dc.text and not download.json()["active_site"]
    assert site.url.encode() not in make.body(reader.get("/collections/vote/?format=csv"))
