from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone

from acquisition.models import Capture
from collection.models import Collection
from core.db import walks
from core.web.pieces import person
from core.web.spreadsheets import csv_text
from qa.models import Check, Severity

COLUMNS = (
    *("url", "site", "capture", "captured", "state", "files", "pages", "bytes", "findings", "severity"),
    *("completeness", "damage", "queued_for", "sample_draw", "sample_chance", "round", "verdict", "reviewer"),
    *("reviewed", "on_time"),
)


def qa_csv(collection: Collection) -> Iterator[str]:
    return csv_text(_rows(collection))


def _rows(collection: Collection) -> Iterator[list[object]]:
    """Yield a row for each capture, without the reviewers' notes, which are private."""
    yield list(COLUMNS)
    checks = Check.objects.filter(site__collection=collection).exclude(capture__state=Capture.State.DELETED)
    checks = checks.select_related("capture", "site__producer", "review__reviewer", "round").defer("words")
    for check in walks.each(checks.order_by("at", "pk")):
        capture, review = check.capture, check.review
        yield [
            *(capture.seed_url, str(check.site), capture.pk, _time(check.at), capture.state),
            *(check.file_count, check.page_count, check.byte_count, check.codes),
            Severity(check.severity).name.lower() if check.severity else "",
            *(_share(check.completeness), _share(check.damage), check.reason, _share(check.draw), _share(check.chance)),
            check.round.number if check.round else "",
            *((review.verdict, person(review.reviewer), _time(review.at)) if review else ("", "", "")),
            ("yes" if check.on_time else "no") if review else "",
        ]


def _time(at: datetime) -> str:
    return timezone.localtime(at).isoformat(timespec="seconds")


def _share(value: float | None) -> float | str:
    """Round a share, but never to 0 or 1."""
    if value is None:
        return ""
    return min(max(round(value, 4), 0.0001), 0.9999) if 0 < value < 1 else value
