"""Which collections show a site that is listed in several."""

import pytest

from access.models import Level
from access.policy import launches, permissions
from access.policy.decision import PUBLIC, Condition, visible_captures
from access.policy.listings import listing_condition, other_collections, shown_in
from collection.lifecycle import create_collection
from collection.models import Site
from collection.sites.listings import belonging_to
from tests.access.scene import days_ago
from tests.support import make

pytestmark = pytest.mark.both_databases


def condition_of(listing):
    return Site.objects.filter(pk=listing.pk).values_list(listing_condition(), flat=True).get()


def test_a_listing_is_shown_once_both_collections_are_launched(scene):
    other = create_collection("other")
    listing = make.listing(scene.site, other)
    assert condition_of(listing) == Condition.DARK
    assert not other_collections(scene.site)
    assert not Site.objects.filter(shown_in(other), pk=scene.site.pk)
    assert Site.objects.filter(belonging_to(other), pk=scene.site.pk)
    launches.launch(other, None)
    assert list(other_collections(scene.site)) == [other]
    assert list(visible_captures(PUBLIC).filter(shown_in(other, via="site__"))) == [scene.capture]
    scene.collection.refresh_from_db()
    launches.undo_launch(scene.collection, None)
    assert condition_of(listing) == Condition.DARK_AT_HOME
    assert not visible_captures(PUBLIC)


def test_a_collection_shows_a_listing_only_as_its_own_policy_allows(scene):
    other = create_collection("other")
    launches.launch(other, None)
    listing = make.listing(scene.site, other)

    def under(policy, **details):
        permissions.set_policy(other, None, policy, **details)
        assert list(visible_captures(PUBLIC)) == [scene.capture]  # the home alone decides that
        return condition_of(listing)

    assert under("opt-in") == Condition.AWAITING_PERMISSION
    assert under("legal-deposit") == Condition.LEGAL_DEPOSIT
    assert under("opt-out") == Condition.AWAITING_NOTICE
    scene.notice(3)
    assert under("opt-out") == Condition.NOTICE_PERIOD
    assert under("opt-out", notice_days=2) == Condition.OPEN
    scene.answer("granted")
    assert under("opt-in") == Condition.OPEN
    assert under("open", embargo_until=days_ago(-5)) == Condition.EMBARGOED
    assert under("open", embargo_until=None, embargo_days=9) == Condition.EMBARGOED
    assert under("open", embargo_days=None) == Condition.OPEN
    scene.override(Level.STAFF, listing)
    assert condition_of(listing) == Condition.OVERRIDDEN
