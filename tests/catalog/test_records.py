import pytest

from catalog.drafting import refresh_stale
from catalog.models import Record
from catalog.records import publish_collection
from collection.merging import merge_sites
from collection.producers import rename_producer
from tests.support import make
from tests.support.web import small_site


def refreshed(site):
    refresh_stale(Record.objects.all())
    return Record.objects.get(site=site)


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
    assert "<h1>&lt;script&gt;alert(1)&lt;/script&gt;</h1>" in page


def test_publishing_twice_changes_nothing(collection):
    site = make.approved_site(collection)
    assert [publish_collection(collection, None).published for _ in range(2)] == [1, 0]
    assert site.events.filter(kind="published").count() == 1


def test_a_cataloguer_publishes_but_cannot_launch(cast, collection, reader):
    record = make.approved_site(collection).record
    cast.client("cataloguer").post(f"/staff/records/{record.pk}/publish/", {"launch": ""})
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
    for name in ("sample", "specimen"):
        assert [record.name for record in reader.get("/search/", {"q": name}).context["page"]] == ["Specimen, Sam"]


def test_a_merged_sites_record_leads_to_the_one_that_was_kept(collection, reader):
    merged, kept = (make.approved_site(collection, f"http://{name}.example/") for name in ("old", "new"))
    publish_collection(collection, None)
    merge_sites(merged, kept, None)
    assert reader.get(merged.record.get_absolute_url())["Location"] == kept.record.get_absolute_url()
    assert list(reader.get("/search/").context["page"]) == [kept.record]
