"""The demo's reviewers have made a start, and left a capture that lacks its stylesheet for the visitor to patch."""

from acquisition.models import Capture
from collection.models import Collection
from qa.checks.runner import ask_for_checks, check_waiting
from qa.models import Check, Review
from qa.remedies.actions import refer
from qa.review.policies import set_policy
from qa.review.rounds import start_round
from qa.review.verdicts import record_review

_VERDICTS = {
    "Placeholder, Penny": (Review.Verdict.ACCEPT, ""),
    "Teapot Party": (Review.Verdict.ISSUES, "The manifesto is announced, but is not on the site yet."),
    "The Daily Fiction": (Review.Verdict.ACCEPT, ""),
}


def add_qa(collection: Collection) -> None:
    set_policy(collection, rate=20, few_files=5)
    ask_for_checks(Capture.objects.filter(site__collection=collection))
    check_waiting()
    checks = Check.objects.done().filter(site__collection=collection).order_by("at")
    latest = {check.site.producer.name: check.capture for check in checks.select_related("site__producer", "capture")}
    for name, (verdict, issues) in _VERDICTS.items():
        ticks = {"settings_verified": True, "stylesheet_verified": True, "content_verified": not issues}
        record_review(Review(capture=latest[name], verdict=verdict, issues=issues, pages_seen=2, **ticks), None)
    question = "The results are said to be on another host. Add it as a seed?"
    refer(latest["Exampleton Board of Elections"], None, question)
    if checks.filter(round=None).exists():
        start_round(collection, None)
