"""Which captures are queued, who gets them, and what a verdict does."""

import csv
import io
import random
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from access.problem_reports import report_problem
from acquisition.models import Capture
from acquisition.signals import content_erased
from collection.lifecycle import create_collection
from collection.models import Site
from collection.sites.merge import merge_sites
from dashboard.exports import FORMATS
from qa.checks import runner
from qa.checks.findings import set_late_finding, withdraw_acceptance
from qa.checks.runner import check_waiting
from qa.models import Case, Check, Policy, Severity
from qa.review import claims, rates
from qa.review import queue as review_queue
from qa.review.policies import policy_of, set_policy
from qa.review.rounds import start_round
from qa.rules.base import Seen
from tests.qa.steps import findings, review, stored
from tests.support import make

UNSTYLED = "<title>Penny</title><link rel=stylesheet href=gone.css><p>A page"
PARKED = "<h1>Buy this domain</h1>"


@pytest.fixture
def site(collection):
    set_policy(collection, rate=0, few_files=0)
    return make.approved_site(collection, "http://penny.example/", "Penny")


def another(collection, name):
    return make.approved_site(collection, f"http://{name}.example/", name)


def queue():
    check_waiting()
    return [(case.site.producer.name, case.reason, case.capture_count) for case in Case.objects.order_by("-score")]


def test_the_queue_takes_serious_findings_reports_and_high_priority_worst_first_and_a_site_once(collection, site):
    high, reported = another(collection, "high"), stored(another(collection, "reported"))
    Site.objects.filter(pk=high.pk).update(high_priority=True)
    for each, markup in ((site, UNSTYLED), (site, UNSTYLED), (high, "Hi"), (another(collection, "sold"), PARKED)):
        stored(each, markup)
    stored(another(collection, "fine"))
    stored(site, UNSTYLED, is_test=True)
    report_problem(reported, reported.entry_url, None, kind="looks")
    assert queue() == [
        ("sold", "finding", 1),
        ("Penny", "finding", 2),
        ("reported", "report", 1),
        ("high", "priority", 1),
    ]
    review(reported, None)
    assert reported.problem_reports.get().state == "closed"


@pytest.mark.parametrize("rate", [0, 2.5, 10, 60, 100])
def test_the_sample_is_even_recorded_and_never_a_capture_away_from_the_rate(rate, monkeypatch):
    monkeypatch.setattr(review_queue, "_random", random.Random(1))
    policy, drawn, check = Policy(rate=rate), [], Check()
    for count in range(1, 10_001):
        check.reason, check.queued_at = "", None
        review_queue.select(check, policy, high_priority=False)
        assert (check.draw < check.chance) == (check.reason == "sample") == bool(check.queued_at)
        drawn += [count % 10] * bool(check.reason)
        assert abs(len(drawn) - count * rate / 100) < 1.001
    # Ten sites that always come in the same order are each drawn at the rate.
    assert all(abs(drawn.count(place) / 10 - rate) < 4 for place in range(10))


def test_an_accepted_finding_does_not_queue_its_site_again_until_that_is_withdrawn(collection, site, cast):
    first, second = stored(site, UNSTYLED), stored(site, UNSTYLED)
    check_waiting()
    review(second, cast.user("reviewer"), "accept-with-issues", "The owner lost it")
    assert Check.objects.get(pk=first.pk).review.capture == second
    third = stored(site, UNSTYLED)
    stored(another(collection, "other"), UNSTYLED)
    assert queue() == [("other", "finding", 1)] and third.findings.get(code="missing-css").accepted
    withdraw_acceptance(site.qa_acceptances.get(code="missing-css"), None)
    stored(site, UNSTYLED)
    assert ("Penny", "finding", 1) in queue()


def test_a_verdict_covers_neither_what_came_later_nor_another_serious_finding(site):
    unstyled, _parked = stored(site, UNSTYLED), stored(site, PARKED)
    check_waiting()
    shown_at = timezone.now()
    stored(site, UNSTYLED)
    check_waiting()
    review(unstyled, None, shown_at=shown_at, accept_codes=[])
    assert queue() == [("Penny", "finding", 2)]
    review(unstyled, None)  # accepts the finding for which the later one was queued
    assert queue() == [("Penny", "finding", 1)]


def test_reviewers_never_collide(collection, site, cast):
    one, other = cast.user("reviewer"), cast.user("curator")
    worst, next_worst = stored(site, PARKED), stored(another(collection, "sam"), UNSTYLED)
    check_waiting()
    assert claims.take_next(collection, one).capture == worst == claims.take_next(collection, one).capture
    assert claims.take_next(collection, other).capture == next_worst
    assert claims.take_next(collection, cast.user("administrator")) is None
    assert claims.assign(Case.objects.filter(site=site), other, other) == 0
    with pytest.raises(ValidationError, match="reviewer is reviewing"):
        review(worst, other)

    shown_at = timezone.now()
    Case.objects.filter(site=site).update(held_until=shown_at)  # she went home
    review(worst, other)
    with pytest.raises(ValidationError, match="gave a verdict"):
        review(worst, one, shown_at=shown_at)

    with pytest.raises(ValidationError, match="does not review"):
        claims.assign(Case.objects.all(), cast.user("cataloguer"), other, take_over=True)
    claims.assign(Case.objects.all(), one, other, take_over=True)
    assert claims.hold(Case.objects.get(), one) and Case.objects.get().held_until is None
    assert claims.take_next(collection, other) is None


def test_next_passes_over_items_in_order(collection, site, cast):
    for name in "abc":
        stored(another(collection, name), UNSTYLED)
    check_waiting()
    case, visited = None, []
    for _ in range(4):
        case = claims.take_next(collection, cast.user("reviewer"), case and Case.objects.get(pk=case.pk))
        visited.append(str(case.site))
    assert visited == ["a", "b", "c", "a"] and Case.objects.exclude(holder=None).count() == 1


def test_verdicts_withhold_and_recapture_and_their_notes_stay_private(collection, site, cast):
    capture = stored(site, UNSTYLED)
    check_waiting()
    with pytest.raises(ValidationError, match="Say what is wrong"):
        review(capture, None, "withhold")
    review(capture, cast.user("reviewer"), "withhold", "Quagga libel")
    assert Capture.objects.get(pk=capture.pk).withheld

    exported = "".join(FORMATS["qa"].content(collection))
    (row,) = csv.DictReader(io.StringIO(exported.lstrip("\ufeff")))
    assert [row[name] for name in ("url", "findings", "completeness", "verdict")] == [
        site.url,
        "missing-css",
        "0.0",
        "withhold",
    ]
    assert "Quagga" not in exported and not site.events.filter(text__contains="Quagga").exists()
    for address in (site.get_absolute_url(), reverse("qa:review", args=[capture.pk])):
        assert b"Quagga" in cast.client("reviewer").get(address).content
        assert b"Quagga" not in cast.client("cataloguer").get(address).content

    review(capture, None, "recapture")
    assert site.captures.filter(state="waiting").count() == 1


def test_the_rate_counts_what_was_verified_by_the_deadline(collection, site, cast):
    captures = [stored(another(collection, name), UNSTYLED) for name in "abcd"]
    Check.objects.filter(capture__in=captures[:2]).update(arrived_at=F("arrived_at") - timedelta(days=4))
    check_waiting()
    review(captures[0], None)
    review(captures[2], None)
    achieved = rates.verification_rate(collection)
    assert (achieved.captures_verified, achieved.capture_percent, achieved.page_percent) == (2, 25, 25)
    assert rates.verification_rate(collection, timezone.now() - timedelta(days=1)).capture_percent == 50
    page = cast.client("reviewer").get(reverse("qa:dashboard", args=[collection.slug]))
    assert [str(case.site) for case in page.context["overdue"]] == ["b"] and len(page.context["trend"]) == 2
    assert b"1 site&#x27;s review is overdue" in cast.client("reviewer").get("/staff/").content
    set_policy(collection, deadline_hours=200)
    assert not any(case.is_overdue for case in Case.objects.all())


def test_the_workload_counts_a_sites_captures_of_one_day_as_one_review(collection, site, cast):
    for each in (site, site, site, another(collection, "sam")):
        stored(each)
    stored(another(collection, "sold"), PARKED)
    check_waiting()
    assert rates.workload(collection, 50)[:3] == (5, 1, 1 - 0.5**3 + 0.5)
    page = cast.client("curator").get(reverse("qa:policy", args=[collection.slug]), {"rate": 100})
    assert b"Reviews a day: <strong>about 3<" in page.content and policy_of(collection).rate == 0


def test_a_round_saves_what_was_captured_since_the_last(collection, site, cast):
    stored(site)
    check_waiting()
    first, later = start_round(collection, None), stored(site)
    check_waiting()
    second = start_round(collection, None)
    with pytest.raises(ValidationError, match="Nothing has been captured"):
        start_round(collection, None)
    assert second.since == first.started_at and collection.qa_rounds.count() == 2
    listed = cast.client("reviewer").get(second.get_absolute_url()).context["listing"].page
    assert [check.capture for check in listed] == [later]


def test_a_late_finding_queues_its_capture_and_outlasts_the_checks(site):
    capture = stored(site)
    check_waiting()
    set_late_finding(capture, "replay-differs", Seen(Severity.SERIOUS, "It looks different.", [], "patch"))
    runner.ask_for_checks([capture])
    assert queue() == [("Penny", "finding", 1)] and Check.objects.get().codes == "replay-differs"


def test_lost_work_is_found_and_a_capture_that_breaks_the_checks_holds_up_no_other(collection, site, monkeypatch):
    strange, fine = stored(site), stored(another(collection, "sam"))
    Check.objects.all().delete()
    runner.find_unchecked()
    judge = runner.judge
    monkeypatch.setattr(runner, "judge", lambda checks: 1 / 0 if checks[0].pk == strange.pk else judge(checks))
    assert queue() == [("Penny", "finding", 1)]
    assert findings(fine) == {} and not Check.objects.filter(is_due=True).exists()


def test_many_captures_are_checked_in_as_many_queries_as_one(collection, site, django_assert_max_num_queries):
    for n in range(12):
        stored(another(collection, f"site{n}"), UNSTYLED)
    with django_assert_max_num_queries(30):
        check_waiting()


def test_the_queue_follows_a_merger_an_erasure_and_a_copied_setup(collection, site):
    twin = another(collection, "twin")
    stored(site, UNSTYLED)
    sold = stored(twin, PARKED)
    check_waiting()
    merge_sites(twin, site, None)
    assert queue() == [("Penny", "finding", 2)]
    content_erased.send(None, resources=list(sold.resources.all()), capture_ids={sold.pk})
    assert findings(sold) == {}
    assert policy_of(create_collection("next", copy_of=collection)).few_files == 0
