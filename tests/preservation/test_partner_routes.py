import pytest
from django.utils import timezone

from access.policy.takedowns import take_down
from acquisition.models import Capture
from catalog.records.publication import publish_collection
from collection.models import Contact, Site
from tests.support import make
from tests.support.stored import stored_capture

OWN, THEIRS = "http://own.example/", "http://theirs.example/"


@pytest.fixture
def captures(collection, cast):
    own = make.approved_site(collection, OWN, "Quill, Quinn", "candidate", by=cast.user("partner"), office="House")
    theirs = make.approved_site(collection, THEIRS)
    return [stored_capture(site, {site.url: "Hello", site.url + "more": "More"}) for site in (own, theirs)]


def found(api, what, **filters):
    return api.get(f"/api/v1/partner/{what}/", filters).json()["results"]


def ids(api, what, **filters):
    return [each["id"] for each in found(api, what, **filters)]


def test_before_the_launch_a_partner_sees_its_own_sites_and_no_capture(cast, captures):
    (site,) = found(api := cast.api("partner"), "sites")
    assert (site["url"], site["state"], site["values"]) == (OWN, "approved", {"office": ["House"]})
    assert site["record"] is site["mods"] is None and not found(api, "captures")
    assert not found(api, "sites", url=THEIRS)
    for address in (f"sites/{captures[1].site_id}", f"captures/{captures[0].pk}"):
        assert api.get(f"/api/v1/partner/{address}/").status_code == 404


def test_the_launch_is_a_change_and_opens_records_and_files(cast, collection, captures):
    api, before = cast.api("partner"), timezone.now().isoformat()
    publish_collection(collection, None)
    make.nominated_site(collection, "http://undecided.example/")
    own, theirs = (capture.site_id for capture in captures)
    assert ids(api, "sites", changed_since=before) == [own, theirs]
    assert ids(api, "captures", changed_since=before) == [capture.pk for capture in captures]
    assert ids(api, "sites", mine="true") == ids(api, "sites", url="https://www.own.example") == [own]
    assert ids(api, "sites", mine="false") == [theirs] and ids(api, "captures", site=own) == [captures[0].pk]
    assert b"Quill" in api.get(found(api, "sites")[0]["mods"]).content
    (file,) = api.get(f"/api/v1/partner/captures/{captures[0].pk}/").json()["files"]
    assert len(make.body(api.get(file["download"]))) == file["size"]


def test_what_is_closed_is_neither_listed_nor_offered(cast, collection, captures):
    publish_collection(collection, None)
    Capture.objects.filter(pk=captures[1].pk).update(withheld=True)
    take_down(collection, None, url=OWN + "more", reason="Order")
    assert ids(api := cast.api("partner"), "captures") == [captures[0].pk]
    assert api.get(f"/api/v1/partner/captures/{captures[0].pk}/").json()["files"] == []


def test_nothing_private_reaches_a_partner(cast, collection, captures):
    publish_collection(collection, None)
    Site.objects.update(notes="Secret note", tags=["secret-tag"])
    Capture.objects.update(message="Secret message")
    Contact.objects.create(producer=captures[0].site.producer, address="secret@own.example")
    api = cast.api("partner")
    for what in ("partner/sites", "partner/captures", "nominations"):
        reply = api.get(f"/api/v1/{what}/")
        assert (
            "secret" not in (reply.text + api.get(f"/api/v1/{what}/{reply.json()['results'][0]['id']}/").text).lower()
        )
