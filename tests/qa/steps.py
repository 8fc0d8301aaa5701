"""Steps that QA's tests share, each as the workers would take it."""

from datetime import timedelta

from django.db.models import F

from acquisition.models import Capture, Patch
from acquisition.patches import indexer
from acquisition.patches.runner import PatchRuns
from crawler.politeness import LocalGate
from qa.checks.runner import check_waiting
from qa.models import Check, Review
from qa.review.verdicts import record_review
from tests.support import make
from tests.support.needs import eventually
from tests.support.stored import stored_capture


def checked(site, days_ago=0):
    capture = make.capture(site)
    if days_ago:
        Capture.objects.filter(pk=capture.pk).update(captured_at=F("captured_at") - timedelta(days_ago))
        Check.objects.filter(pk=capture.pk).update(at=F("at") - timedelta(days_ago))
    check_waiting()
    return Capture.objects.get(pk=capture.pk)


def stored(site, markup="<title>Penny</title><p>A page", **fields):
    """Much quicker than a crawl. Call `check_waiting` afterwards."""
    return stored_capture(site, {site.url: markup}, **fields)


def run_patches():
    runs, gate = PatchRuns(), LocalGate()

    def turn():
        runs.turn(gate, lambda: True)
        indexer.index_waiting()
        return not Patch.objects.filter(state__in=Patch.UNDER_WAY).exists()

    eventually(turn, 30)
    check_waiting()


def findings(capture):
    return dict(capture.findings.values_list("code", "severity"))


def review(capture, by, verdict="accept", issues="", **options):
    return record_review(Review(capture=capture, verdict=verdict, issues=issues), by, **options)
