"""Visual checks follow the automatic ones."""

from typing import Any

from django.dispatch import receiver

from access.thumbnails import browser_jobs
from acquisition.models import Capture
from acquisition.signals import content_erased
from qa.models import ReplayedPage, VisualCheck
from qa.signals import captures_checked
from qa.visual import runner

browser_jobs.register(VisualCheck, runner.make)


@receiver(captures_checked)
def ask_for_visual_checks(capture_ids: list[int], **kwargs: Any) -> None:
    """Where captures come faster than they can be replayed, a site's newest takes the place of one that still waits."""
    captures = Capture.objects.filter(pk__in=capture_ids, state=Capture.State.FINISHED)
    waiting = VisualCheck.objects.filter(due_at__isnull=False, done_at=None, tries=0, is_wanted=False)
    overtaken = waiting.filter(capture__site__in=captures.values("site"), pk__lt=min(capture_ids, default=0))
    overtaken.filter(capture__qa_check__case=None).delete()
    browser_jobs.ask_for(VisualCheck, captures.values_list("pk", flat=True))


@receiver(content_erased)
def erase(capture_ids: set[int], **kwargs: Any) -> None:
    ReplayedPage.objects.filter(visual_check__in=capture_ids).delete()
    made = VisualCheck.objects.filter(pk__in=capture_ids).values_list("pk", flat=True)
    browser_jobs.ask_for(VisualCheck, made, later=True)
