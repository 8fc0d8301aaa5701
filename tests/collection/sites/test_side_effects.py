"""Steps on sites that must not do more than they say."""

from django.urls import reverse
from django.utils import timezone

from collection.models import Collection, Nomination, Site
from collection.nominations import decisions
from collection.seedlists.importer import import_seeds
from collection.seedlists.options import Options
from collection.sites.states import deactivate, set_successor
from tests.support import make
from tests.support.forms import as_shown


def test_a_closed_collection_reactivates_nothing(collection, cast):
    site = make.approved_site(collection)
    deactivate(collection.sites.all(), None)
    Collection.objects.update(closed_at=timezone.now())
    curator = cast.client("curator")
    bulk = {"action": "apply", "id": site.pk, "standing": "reactivate"}
    assert "Reopen it" in curator.post(reverse("collection:reactivate_site", args=[site.pk]), follow=True).text
    assert "Reopen it" in curator.post(reverse("site_list", args=["vote"]), bulk).text
    assert cast.api("curator").post(f"/api/v1/sites/{site.pk}/reactivate/").status_code == 400
    assert Site.objects.get().state == "inactive"


def test_a_successor_replaces_a_colleagues_only_after_saying_so(collection, cast):
    site, mine, theirs = (make.approved_site(collection, f"http://{name}.example/") for name in ("a", "mine", "b"))
    curator = cast.client("curator")
    address = reverse("collection:site_successor", args=[site.pk]) + "?q=mine"
    form = as_shown(curator.get(address), "other") | {"other": mine.pk}
    set_successor(site, theirs, None)
    page = curator.post(address, form)
    assert "Someone else has just changed" in page.text and Site.objects.get(pk=site.pk).successor == theirs
    curator.post(address, as_shown(page, "other"))
    assert Site.objects.get(pk=site.pk).successor == mine


def test_a_lists_contacts_for_a_known_producer_wait_for_approval(collection):
    ada = make.approved_site(collection, name="Ada Quill").producer
    rows = b"URL,Name,Email\nb.example,Ada Quill,one@b.example\nb.example,Ada Quill,two@b.example\n"
    import_seeds(collection, rows, "list.csv", None, Options())
    chosen = Nomination.objects.filter(site__url__contains="b.example", site__producer=ada)
    assert decisions.reject(chosen, None, "Not hers") and not ada.contacts.exists()
    decisions.reconsider(chosen, None)
    decisions.approve(chosen, None)
    assert sorted(contact.address for contact in ada.contacts.all()) == ["one@b.example", "two@b.example"]


def test_the_api_names_the_sites_that_a_launched_type_opens(collection, cast):
    sites = [make.approved_site(collection, f"http://{name}.example/") for name in "ab"]
    Site.objects.update(published_at=timezone.now())
    collection.producer_types.filter(slug="press").update(launched_at=timezone.now())
    api = cast.api("curator")
    for site, address in zip(sites, (f"sites/{sites[0].pk}", f"producers/{sites[1].producer_id}"), strict=True):
        for expected in ([site.pk], []):
            reply = api.patch(f"/api/v1/{address}/", {"producer_type": "press"}, "application/json")
            assert reply.json()["sites_opened"] == expected
