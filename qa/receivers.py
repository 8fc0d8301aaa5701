"""Reacting to what happens to captures and sites."""

from typing import Any

from django.db import transaction
from django.dispatch import receiver

from access.models import ProblemReport
from access.policy import cautions
from access.signals import problem_reported
from access.thumbnails import browser_jobs
from acquisition.models import Capture
from acquisition.signals import (
    capture_divided,
    capture_patched,
    captures_deleted_or_restored,
    captures_finished,
    content_erased,
)
from collection.models import Collection, Site
from collection.signals import setup_copied, site_merged
from qa.checks.cautions import open_serious_findings
from qa.checks.runner import ask_for_checks
from qa.models import Case, Check, Finding, Gap, Page, Policy, ReplayedPage, VisualCheck
from qa.review import queue
from qa.review.policies import locked_policies, policy_of, set_policy
from qa.visual import runner as visual_runner

cautions.register(open_serious_findings)
browser_jobs.register(VisualCheck, visual_runner.make)


@receiver(captures_finished)
def check_after_capture(captures: list[Capture], **kwargs: Any) -> None:
    ask_for_checks(captures)


@receiver(capture_patched)
def check_after_patch(capture: Capture, **kwargs: Any) -> None:
    ask_for_checks([capture])


@receiver([content_erased, capture_divided])
def forget_erased_content(capture_ids: set[int], **kwargs: Any) -> None:
    """Drop all that the checks stored, since findings quote pages, and check what is left."""
    for model in (Finding, Page, Gap):
        model.objects.filter(capture__in=capture_ids).delete()
    Check.objects.filter(pk__in=capture_ids).update(title="", words="", codes="")
    Finding.objects.filter(code="content-drift", capture__site__captures__in=capture_ids).update(evidence=[])
    ask_for_checks(Capture.objects.filter(pk__in=capture_ids))
    ReplayedPage.objects.filter(visual_check__in=capture_ids).delete()
    made = VisualCheck.objects.filter(pk__in=capture_ids).values_list("pk", flat=True)
    browser_jobs.ask_for(VisualCheck, made, later=True)


@receiver(captures_deleted_or_restored)
def follow_deletions(captures: list[Capture], **kwargs: Any) -> None:
    sites = dict(Site.objects.filter(pk__in={capture.site_id for capture in captures}).values_list("pk", "collection"))
    policies = locked_policies(sites.values())
    Check.objects.filter(capture__in=captures).update(case=None)
    queue.regroup(sites, policies)


@receiver(problem_reported)
def queue_reported_capture(report: ProblemReport, **kwargs: Any) -> None:
    queue.add_to_queue(Check.objects.filter(pk=report.capture_id), Check.Reason.REPORT)


@receiver(site_merged)
@transaction.atomic
def follow_merge(merged: Site, kept: Site, **kwargs: Any) -> None:
    policies = locked_policies([kept.collection_id])
    Case.objects.filter(site=merged).delete()
    Check.objects.filter(site=merged).update(site=kept, worker="", lease_until=None)
    merged.qa_acceptances.exclude(code__in=kept.qa_acceptances.values("code")).update(site=kept)
    queue.regroup([kept.pk], policies)


@receiver(setup_copied)
def copy_policy(source: Collection, collection: Collection, **kwargs: Any) -> None:
    policy = policy_of(source)
    set_policy(collection, **{name: getattr(policy, name) for name in Policy.SETTINGS})
