"""A site's scope is a crawl setting, so changing it opens nothing that a restriction had closed."""

import pytest

from access.models import Level, Span
from access.policy import permissions
from access.policy.decision import PUBLIC, Viewer, visible_resources
from access.policy.rules import today
from catalog.records.publication import publish_collection
from collection.lifecycle import create_collection, update_collection
from collection.models import Site
from collection.profiles import Profile
from collection.sites import edits
from collection.sites.listed_details import mark_private
from collection.sites.merge import merge_sites
from tests.support import make
from tests.support.stored import stored_capture

pytestmark = pytest.mark.both_databases
SEED = "http://owner.example/ann/index.html"
PHOTO = "http://owner.example/photo.jpg"

RESTRICTIONS = {
    "refusal": lambda ids: permissions.record_answer(ids, "refused", None),
    "embargo": lambda ids: permissions.set_embargo(ids, None, days=36_000),
    "owner's embargo": lambda ids: permissions.set_owner_embargo(ids, today().replace(year=2200, day=1), None),
    "override": lambda ids: permissions.set_override(ids, Level.STAFF, "Threats", None),
    "reading-room override": lambda ids: permissions.set_override(ids, Level.READING_ROOM, "Threats", None),
}


def rescope(site, scope):
    edits.edit(Site.objects.get(pk=site.pk), {"profile": Profile(scope=scope)}, {}, None)


NARROWINGS = {
    "own scope": lambda site: rescope(site, "page"),
    "default scope": lambda site: update_collection(site.collection, None, default_profile=Profile(scope="page")),
    "merge": lambda site: merge_sites(site, page_site(site.collection, "http://kept.example/a"), None),
}


def page_site(collection, url):
    site = make.approved_site(collection, url)
    rescope(site, "page")
    return Site.objects.get(pk=site.pk)


def shared_copy_of(url):
    """Return a test of whether a link to another collection's capture shows this address."""
    paper = make.approved_site(create_collection("papers"), "http://paper.example/")
    capture = stored_capture(paper, {paper.url: "News", url: "Hers"})
    return lambda: visible_resources(Viewer(shared=frozenset([capture.pk]))).filter(url=url).exists()


@pytest.mark.parametrize(
    ("restriction", "narrowing"),
    [*((name, "own scope") for name in RESTRICTIONS), ("refusal", "default scope")]
    + [(name, "merge") for name in ("refusal", "embargo", "override")],
)
def test_a_narrower_scope_opens_nothing(collection, restriction, narrowing):
    is_open = shared_copy_of(PHOTO)
    site = make.approved_site(collection, SEED)
    assert is_open()
    RESTRICTIONS[restriction]([site.pk])
    assert not is_open()
    NARROWINGS[narrowing](site)
    assert not is_open()


def test_the_reach_follows_a_wider_scope_and_starts_afresh_with_a_new_answer(collection):
    is_open = shared_copy_of(PHOTO)
    site = page_site(collection, SEED)
    permissions.record_answer([site.pk], "refused", None)
    assert is_open()
    rescope(site, "host")
    rescope(site, "directory")
    permissions.record_answer([site.pk], "reading-room", None)
    assert not is_open()
    assert Span.objects.count() == 1  # a restore would take narrower ones within it for lost
    for answer in ("", "refused"):
        permissions.record_answer([site.pk], answer, None)
    assert is_open()


def test_a_private_seed_keeps_its_reach(collection):
    is_open = shared_copy_of("http://owner.example/ann/cv.html")
    site = make.approved_site(collection, SEED)
    mark_private([site.pk])
    permissions.close_as_private([site.pk], "seeds.csv", None)
    rescope(site, "page")
    assert not is_open()


def test_a_wider_scope_does_not_carry_an_override_over_anothers_refusal(collection):
    ann = page_site(collection, SEED)
    bob = page_site(collection, "http://owner.example/bob")
    stored_capture(bob, {bob.url: "His", SEED: "Hers"})
    publish_collection(collection, None)
    permissions.record_answer([ann.pk], "refused", None)
    permissions.set_override([bob.pk], Level.PUBLIC, "He agreed", None)
    rescope(bob, "host")
    assert [row.url for row in visible_resources(PUBLIC)] == [bob.url]
