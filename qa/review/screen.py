"""What the review screen shows of a capture."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from django import forms

from acquisition.captures import summaries
from acquisition.models import Capture
from collection.models import Bucket
from collection.permissions import Ability
from collection.profiles.crawl_settings import bucket_id_of, profile_of
from collection.profiles.descriptions import describe
from qa.checks.missing_reasons import reason_for
from qa.checks.text import read_page
from qa.models import Check, Finding, Gap, Page
from qa.remedies import registry
from qa.remedies.actions import missing_urls
from qa.review.verdicts import companions_of

EARLIER, REPORT_ROWS = 8, 8
ROBOTS_FILES, ROBOTS_CHARACTERS = 10, 6000

# What the timeline says of remedies, from which a review's "actions taken" is drafted.
_ACTIONS = (
    *("patched", "seed-added", "seed-ended", "profile", "rule-adopted", "deactivated", "withheld", "active-site"),
    *("referred", "capture-requested", "capture-deleted"),
)


class Offer(NamedTuple):
    remedy: registry.Remedy
    form: forms.Form
    is_allowed: bool


def offers_for(capture: Capture, findings: list[Finding], can: set[Ability]) -> dict[str, Offer]:
    by_code = {finding.code: finding for finding in findings}
    offers = {}
    for key, remedy in registry.REMEDIES.items():
        if (initial := remedy.offer(capture, by_code)) is not None:
            form = registry.form_for(remedy, capture, initial=initial, prefix=key)
            offers[key] = Offer(remedy, form, remedy.ability in can)
    return offers


def with_remedies(findings: list[Finding], offers: dict[str, Offer]) -> Iterator[tuple[Finding, Offer | None, bool]]:
    """Yield each finding, its offer and whether an earlier finding shows that offer. Take these out of `offers`."""
    offered = dict(offers)
    for finding in findings:
        is_repeated = not offers.pop(finding.remedy, None)
        yield finding, offered.get(finding.remedy), is_repeated


def explained_pages(pages: list[Page]) -> list[tuple[Page, list[tuple[Gap, str]]]]:
    """Pair each page of one capture with its missing files, and the reasons why they are missing."""
    named = {url for page in pages for url in page.missing_urls}
    gaps = {gap.url: gap for gap in Gap.objects.filter(capture=pages[0].capture_id, url__in=named)} if named else {}
    reasons = {url: (gap, reason_for(gap.status, gap.rule)) for url, gap in gaps.items()}
    return [(page, [reasons[url] for url in page.missing_urls if url in reasons]) for page in pages]


def robots_files(capture: Capture) -> Iterator[tuple[str, str]]:
    """Yield the archived robots.txt files. They are shown for a failed capture too, as they may be the cause."""
    rows = capture.resources.filter(url__endswith="/robots.txt", status=200).exclude(mime="text/html")
    rows = rows.select_related("file", "original__file").order_by("pk")[:ROBOTS_FILES]
    for row in {row.url: row for row in rows}.values():
        with suppress(OSError):
            yield row.url, read_page(row).markup[:ROBOTS_CHARACTERS]


def actions_taken(check: Check) -> str:
    since = check.review.at if check.review else check.arrived_at
    events = check.site.events.filter(kind__in=_ACTIONS, at__gt=since, actor__isnull=False)
    return "\n".join(reversed([event.text for event in events[:10]]))


def facts_of(check: Check) -> dict[str, Any]:
    capture, site = check.capture, check.site
    reports = summaries.reports_of(capture, REPORT_ROWS)
    history = site.qa_checks.done().filter(at__lte=check.at).select_related("capture", "review").defer("words")
    earlier = list(history.order_by("-at", "-pk")[:EARLIER])
    most = max((each.file_count for each in earlier), default=0) or 1
    queued, companions = companions_of(check)
    return {
        "pages": explained_pages(list(capture.qa_pages.filter(is_sampled=True).order_by("pk"))),
        "damaged_count": capture.qa_pages.filter(completeness__lt=1).count(),
        "missing_count": len(missing_urls(capture)),
        "history": [(each, _duration(each.capture), f"{100 * each.file_count / most:.1f}") for each in earlier],
        "hosts": reports["hosts"],
        "types": reports["types"],
        "robots": list(robots_files(capture)),
        "settings": list(summaries.frozen_settings(capture)),
        "profile": describe(profile_of(site), site.url),
        "bucket": Bucket.objects.filter(pk=bucket_id_of(site) or 0).first(),
        "seeds": site.seeds.all()[:10],
        "companions": companions[:5],
        "companion_count": len(companions),
        "apart_count": len(queued) - len(companions),
        "patches": capture.patches.defer("wanted").select_related("requested_by"),
    }


def _duration(capture: Capture) -> str:
    if not (capture.started_at and capture.finished_at):
        return ""
    minutes, seconds = divmod(round((capture.finished_at - capture.started_at).total_seconds()), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
