import pytest
from django.db.models import Q
from django.utils import timezone

from access.policy import bulk, launches, rules
from access.policy.bulk import BulkDecision
from access.policy.decision import PUBLIC, Condition, condition_of, none_of, visible_captures, visible_resources
from access.policy.permissions import set_embargo
from access.policy.viewers import READING_ROOM
from acquisition.models import Capture
from collection.models import Site
from preservation.wasapi.files import offered_files
from tests.access.scene import days_ago
from tests.support.content_routes import URL
from tests.support.stored import stored_capture

pytestmark = pytest.mark.both_databases

CENTURY = 36_000
CLOSINGS = {
    "withheld": lambda scene: Capture.objects.filter(site=scene.site).update(withheld=True),
    "its embargo": lambda scene: scene.embargo(days=CENTURY),
    "the collection's embargo": lambda scene: scene.policy("open", embargo_days=CENTURY),
    "its page taken down": lambda scene: scene.take_down(),
    "its domain taken down": lambda scene: scene.take_down(extent="domain"),
    "refused elsewhere": lambda scene: scene.answer("refused", scene.twin()),
    "embargoed elsewhere": lambda scene: set_embargo([scene.twin().pk], None, until=days_ago(-1)),
    "a rolling embargo elsewhere": lambda scene: set_embargo([scene.twin().pk], None, days=CENTURY),
}


def open_sites():
    return set(Site.objects.filter(none_of(BulkDecision().holds().values())))


@pytest.mark.parametrize("close", CLOSINGS.values(), ids=CLOSINGS)
def test_a_whole_collection_is_judged_as_each_site_is(scene, close):
    stored_capture(scene.add_site("http://other.example/"), {"http://other.example/": "x"})
    assert len(open_sites()) == BulkDecision().open_captures().count() == 2
    close(scene)
    assert list(Site.objects.filter(BulkDecision().holds()[Condition.CAPTURES_CLOSED], pk=scene.site.pk)) == [
        scene.site
    ]
    assert open_sites() == {s for s in Site.objects.all() if condition_of(s) == "open"}
    assert set(BulkDecision().open_captures()) == set(visible_captures(PUBLIC))


@pytest.mark.parametrize("few_sites", [0, 5000])
def test_dark_sites_are_closed_whether_they_are_few_or_many(scene, monkeypatch, few_sites):
    monkeypatch.setattr(bulk, "_FEW_SITES", few_sites)
    paper = scene.add_site("http://paper.example/", "The Paper", "press")
    capture = stored_capture(paper, {"http://paper.example/": "x"})
    launches.undo_launch(scene.collection, None)
    assert (open_sites(), list(BulkDecision().open_captures())) == (set(), [])
    launches.launch(scene.collection, None, paper.producer.type)
    assert (open_sites(), list(BulkDecision().open_captures())) == ({paper}, [capture])


@pytest.mark.parametrize("spares", [False, True])
def test_one_decision_answers_for_the_public_and_then_the_reading_room(scene, spares):
    scene.embargo(days=CENTURY, spares_reading_room=spares)
    decision = BulkDecision()
    is_open = [Site.objects.filter(none_of(decision.holds(each).values())).exists() for each in (PUBLIC, READING_ROOM)]
    assert is_open == [False, spares]


@pytest.mark.parametrize("closed_by", ["takedown", "embargo", "embargo elsewhere"])
def test_an_open_capture_with_a_closed_part_is_in_doubt(scene, closed_by):
    mixed = stored_capture(scene.site, {URL: "Front", URL + "late": "Closed"})
    if closed_by == "takedown":
        scene.take_down(URL + "late")
    else:
        mixed.resources.filter(url=URL + "late").update(at=timezone.now())
        set_embargo([(scene.site if closed_by == "embargo" else scene.twin()).pk], None, days=30)
    assert visible_resources(PUBLIC).filter(capture=mixed).count() == 1
    assert mixed in BulkDecision().open_captures()
    in_its_span = {scene.capture.pk} if closed_by == "embargo elsewhere" else set()
    assert BulkDecision().captures_in_doubt() == {mixed.pk} | in_its_span


def test_a_new_per_url_rule_reaches_wasapi_by_being_listed(scene, monkeypatch):
    mixed = stored_capture(scene.site, {URL: "Front", URL + "secret": "Closed"})
    partner = scene.cast.user("partner")
    assert offered_files(partner).count() == 2
    listed = rules.per_url_rules

    def with_one_more(viewer, via, key, at):
        return listed(viewer, via, key, at) | {Condition.ERASED: Q(**{f"{key}__endswith": "/secret"})}

    monkeypatch.setattr(rules, "per_url_rules", with_one_more)
    other_day = days_ago(-9999)
    monkeypatch.setattr(rules, "today", lambda: other_day)  # the decision is kept for a day
    assert BulkDecision().captures_in_doubt() == {mixed.pk}
    assert [file.capture for file in offered_files(partner)] == [scene.capture]
