"""The demo's owners answer, and a reader writes in."""

from datetime import timedelta

from access.models import Answer, ProblemReport
from access.policy import permissions
from access.policy.rules import today
from access.problem_reports import report_problem
from collection.models import Collection

_ANSWERS = {
    "Placeholder, Penny": (Answer.GRANTED, "Her campaign's letter"),
    "Specimen, Spencer": (Answer.REFUSED, "A call from the candidate"),
    "The Daily Fiction": (Answer.READING_ROOM, "The publisher's licence"),
}


def settle_access(collection: Collection) -> None:
    """Set opt-out, with the days of notice long over. One site is refused, and one is for the reading room."""
    permissions.set_policy(collection, None, Collection.Policy.OPT_OUT)
    permissions.record_notice(collection.sites.values_list("pk", flat=True), today() - timedelta(45), None)
    for name, (answer, source) in _ANSWERS.items():
        site_ids = collection.sites.filter(producer__name=name).values_list("pk", flat=True)
        permissions.record_answer(site_ids, answer, None, source=source, on=today() - timedelta(40))
    sam = collection.sites.filter(producer__name="Sample, Sam")[0]
    if capture := sam.captures.exclude(entry_url="").first():
        text = "I remember a photograph of the Example Bridge on this page."
        report_problem(capture, capture.entry_url, None, kind=ProblemReport.Kind.MISSING, text=text)
