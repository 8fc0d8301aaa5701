"""Publishing a collection shows the sites that it lists, or says why it cannot."""

import pytest

from access.policy import permissions
from access.policy.decision import PUBLIC, visible_captures
from acquisition.models import Capture
from catalog.models import Record
from catalog.records.edits import Edit, edit_records
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection
from collection.models import Site
from tests.support import make, warcs
from tests.support.forms import confirm, question_of
from tests.support.stored import stored_capture

pytestmark = pytest.mark.both_databases
URL = "http://site.example/"


@pytest.fixture
def home(db):
    return make.approved_site(create_collection("dark", "Unannounced"), URL)


def shown():
    return set(visible_captures(PUBLIC))


def captured(site):
    capture = stored_capture(site, {URL: "Words"})
    Capture.objects.filter(pk=capture.pk).update(requested_at=Site.objects.latest("pk").created_at)
    return capture


def test_a_site_whose_home_is_not_launched_is_moved_and_only_what_was_shared_opens(home, collection, cast):
    earlier = captured(home)
    make.listing(home, collection)
    shared = captured(home)
    cast.user("curator").roles.create(collection=home.collection, name="curator")
    asked = cast.client("curator").post(f"/staff/collections/{collection.slug}/publish/")
    assert "Moved here and published" in question_of(asked) and not shown()
    assert "earlier captures are withheld" in confirm(asked, follow=True).text
    assert shown() == {shared}
    assert Capture.objects.get(withheld=True) == earlier
    assert collection.sites.get() == home == home.collection.sites.get().listing_of
    assert not publish_collection(collection, None).listed


def test_what_was_imported_for_it_opens_but_the_homes_policy_stays(home, collection):
    warcs.imported(collection, warcs.warc(warcs.response(URL, b"<title>Old</title>")))
    permissions.set_policy(home.collection, None, "opt-in")
    result = publish_collection(collection, None, despite_findings=True)
    assert (result.published, result.closed.total(), shown()) == (1, 1, set())
    permissions.set_override([home.pk], None, "", None)
    assert shown() == {home.captures.get()}


@pytest.mark.parametrize("case", ["a stranger", "a cataloguer's draft"])
def test_otherwise_it_says_what_is_not_shown(home, collection, cast, case):
    make.listing(home, collection)
    captured(home)
    if case != "a stranger":
        edit_records(Record.objects.all(), lambda record: Edit({"abstract": "Draft words"}), None)
    result = publish_collection(collection, cast.user("curator") if case == "a stranger" else None)
    assert f"{URL} is listed from another collection, and not shown here" in str(result)
    assert "Unannounced" not in str(result)
    assert collection.sites.get().listing_of == home and not shown()
