"""Judging claimed captures, and storing what was found."""

import heapq
import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from django.utils.translation import gettext as _

from access.thumbnails import browser_jobs
from acquisition.models import Capture
from collection.models import Site
from collection.profiles.crawl_settings import profile_of
from core.db.writers import insert, insert_rows
from qa.checks.completeness import Completeness, Score
from qa.checks.evidence import gather
from qa.checks.findings import announce, finding_from, sum_up
from qa.models import Check, Code, Finding, Gap, Page, Policy, Severity, VisualCheck
from qa.review import queue
from qa.review.policies import locked_policies
from qa.rules import apply_rules
from qa.rules.base import Facts, Seen, reach_of
from qa.rules.history import USUAL_OF

SAMPLED, SAMPLED_WORST = 10, 4
MAX_GAPS = 5000
MAX_LOSSES = 10  # that are named for one page
NAMED_IF_NOT_SAMPLED = 3

_PAGE_FIELDS = ("capture", "url", "is_sampled", "needed", "obtained", "completeness", "damage", "missing", "losses")
_GAP_FIELDS = ("capture", "url", "referrer", "kind", "page_count", "status", "rule")
_MEASURES = (
    *(
        "is_due",
        "is_replay_due",
        "worker",
        "lease_until",
        "tries",
        "checked_at",
        "file_count",
        "byte_count",
        "page_count",
    ),
    *("completeness", "damage", "codes", "severity", "score", "reach", "is_sound", "title", "words", "fingerprint"),
    *("same_since", "same_count", "draw", "chance", "reason", "queued_at"),
)


class Result(NamedTuple):
    check: Check
    findings: list[Finding]
    pages: Sequence[tuple[object, ...]] = ()
    gaps: Sequence[tuple[object, ...]] = ()


def judge(checks: list[Check]) -> list[Result]:
    """Apply the rules to these checks, which are in order of time. Write nothing."""
    policies = defaultdict(Policy, Policy.objects.in_bulk({check.site.collection_id for check in checks}))
    sites = Site.objects.filter(pk__in={check.site_id for check in checks})
    known = Exists(Check.objects.filter(site=OuterRef("pk"), is_sound=True))
    with_history = set(sites.filter(known).values_list("pk", flat=True))
    just_now: dict[int, list[Check]] = defaultdict(list)
    results = []
    for check, evidence in zip(checks, gather([check.capture for check in checks]), strict=True):
        check.reach = reach_of(evidence.settings)
        stored = _history(check) if check.site_id in with_history else []
        is_alone = check.capture.is_single_page
        history = [] if is_alone else list({each.pk: each for each in [*stored, *just_now[check.site_id]]}.values())
        latest_first = sorted(history, key=lambda each: each.at, reverse=True)
        facts = Facts(evidence, policies[check.site.collection_id], latest_first, profile_of(check.site).engine)
        findings = [finding_from(check.pk, code, seen) for code, seen in apply_rules(facts).items()]
        _measure(check, facts)
        if not is_alone:
            just_now[check.site_id].append(check)
        results.append(Result(check, findings, _pages(check, facts.completeness), _gaps(check, facts.completeness)))
    return results


def give_up(check: Check) -> Result:
    text = _("The checks failed repeatedly, so a person must review this capture. The server's log has the details.")
    return Result(check, [finding_from(check.pk, Code.FAILED, Seen(Severity.SERIOUS, text, [], "refer"))])


@transaction.atomic
def store(results: list[Result]) -> None:
    """Store the results, except for a capture whose checks were asked for again meanwhile."""
    policies = locked_policies(result.check.site.collection_id for result in results)
    held = Check.objects.filter(pk__in=[result.check.pk for result in results], worker=results[0].check.worker)
    now = {row[0]: row[1:] for row in held.select_for_update().values_list("pk", "reason", "queued_at", "site")}
    results = [
        result for result in results if result.check.pk in now and now[result.check.pk][2] == result.check.site_id
    ]
    checks = [result.check for result in results]
    findings = [each for result in results for each in result.findings]
    again = [check.pk for check in checks if check.checked_at]
    earlier = _clear(again) if again else []
    was_serious = {(f.capture_id, f.code) for f in earlier if _is_serious(f)}
    late = [f for f in earlier if f.is_late]
    sum_up(checks, findings + late)
    is_news = {f.capture_id for f in findings if _is_serious(f) and (f.capture_id, f.code) not in was_serious}
    to_replay = [check.pk for check in checks if check.is_replay_due]
    for check in checks:
        check.reason, check.queued_at, _site = now[check.pk]  # a person may have queued or reviewed it meanwhile
        if not check.checked_at:
            queue.select(check, policies[check.site.collection_id], high_priority=check.site.high_priority)
        elif check.pk in is_news:
            check.reason = Check.Reason.FINDING
            check.queued_at = check.queued_at or timezone.now()
        check.is_due = False
        check.is_replay_due = False
        check.checked_at = timezone.now()
        check.worker = ""
        check.lease_until = None
        check.tries = 0
    _save(checks)
    insert(findings)
    announce(findings, earlier)
    insert_rows(Page(), _PAGE_FIELDS, [row for result in results for row in result.pages])
    insert_rows(Gap(), _GAP_FIELDS, [row for result in results for row in result.gaps])
    for policy in policies.values():
        policy.save(update_fields=["owed"])
    queue.regroup({check.site_id for check in checks if check.queued_at}, policies)
    _ask_for_visual_checks(to_replay)


def _ask_for_visual_checks(capture_ids: list[int]) -> None:
    """Ask for visual checks. If captures come faster than they can be replayed, a site's newest replaces the others."""
    captures = Capture.objects.filter(pk__in=capture_ids, state=Capture.State.FINISHED)
    waiting = VisualCheck.objects.filter(due_at__isnull=False, done_at=None, tries=0, is_wanted=False)
    overtaken = waiting.filter(capture__site__in=captures.values("site"), pk__lt=min(capture_ids, default=0))
    overtaken.filter(capture__qa_check__case=None).delete()
    browser_jobs.ask_for(VisualCheck, captures.values_list("pk", flat=True))


def _history(check: Check) -> list[Check]:
    earlier = Check.objects.done().filter(site=check.site_id, at__lt=check.at, is_sound=True).order_by("-at")
    earlier = earlier.filter(capture__is_single_page=False)
    return list(earlier.filter(reach=check.reach)[:USUAL_OF]) or list(earlier[:1])


def _measure(check: Check, facts: Facts) -> None:
    evidence = facts.evidence
    before = facts.same_as
    check.file_count = len(evidence.files)
    check.byte_count = facts.byte_count
    check.page_count = len(evidence.pages)
    if not evidence.has_failed:
        check.completeness, check.damage = facts.completeness.share, facts.completeness.damage
    is_accepted = check.review_id and check.is_sound  # a reviewer has said that this is still the site
    check.is_sound = bool(not facts.is_stand_in and (Code.CONTENT_DRIFT not in facts.seen or is_accepted))
    check.title = evidence.front.title if evidence.front else ""
    check.words = " ".join(sorted(facts.words))
    # Many sites are captured only once, so a first capture's fingerprint waits until there is one to compare it with.
    check.fingerprint = facts.fingerprint if facts.history else ""
    check.same_since = (before.same_since or before.at) if before else None
    check.same_count = before.same_count + 1 if before else 1


def _pages(check: Check, completeness: Completeness) -> list[tuple[object, ...]]:
    sample = _sample(completeness.scores, check.pk)
    chosen = {score.url for score in sample}
    others = (score for score in completeness.scores if score.completeness < 1 and score.url not in chosen)

    def row(score: Score) -> tuple[object, ...]:
        named = "\n".join(gap.url for gap in score.missing[: None if score.url in chosen else NAMED_IF_NOT_SAMPLED])
        figures = (score.needed, score.obtained, score.completeness, score.damage)
        return (
            check.pk,
            score.url,
            score.url in chosen,
            *figures,
            named,
            "\n".join(map(str, score.losses[:MAX_LOSSES])),
        )

    return [row(score) for score in (*sample, *others)]


def _sample(scores: list[Score], seed: int) -> list[Score]:
    worst = heapq.nlargest(SAMPLED_WORST, (score for score in scores[1:] if score.damage), lambda score: score.damage)
    drawn = random.Random(seed).sample(scores, min(len(scores), SAMPLED))
    return list({score.url: score for score in (*scores[:1], *worst, *drawn)}.values())[:SAMPLED]


def _gaps(check: Check, completeness: Completeness) -> list[tuple[object, ...]]:
    """Return rows for the missing files, the most important first."""
    return [
        (check.pk, gap.url, gap.referrer, gap.kind.value, gap.page_count, *completeness.cause(gap))
        for gap in completeness.gaps[:MAX_GAPS]
    ]


def _clear(capture_ids: list[int]) -> list[Finding]:
    """Remove what the last run stored. Return its findings, and the late findings, which stay."""
    findings = list(Finding.objects.filter(capture__in=capture_ids))
    Finding.objects.filter(capture__in=capture_ids, is_late=False).delete()
    Page.objects.filter(capture__in=capture_ids).delete()
    Gap.objects.filter(capture__in=capture_ids).delete()
    return findings


def _is_serious(finding: Finding) -> bool:
    return finding.severity == Severity.SERIOUS and not finding.accepted


def _save(checks: list[Check]) -> None:
    """Save the checks by an upsert, since `bulk_update` is slow to build its statement for so many fields."""
    Check.objects.bulk_create(checks, update_conflicts=True, unique_fields=["capture"], update_fields=_MEASURES)
