"""Keeping thumbnails true to their captures."""

from typing import Any

from django.dispatch import receiver

from access.models import Thumbnail
from access.thumbnails import browser_jobs, images
from acquisition.models import Capture
from acquisition.signals import capture_patched, captures_finished, content_erased

browser_jobs.register(Thumbnail, images.make, first=True)  # readers see them, and they are quick


@receiver(captures_finished)
def ask_for_thumbnails(captures: list[Capture], **kwargs: Any) -> None:
    finished = [capture.pk for capture in captures if capture.state == Capture.State.FINISHED and not capture.is_test]
    browser_jobs.ask_for(Thumbnail, finished)


@receiver(capture_patched)
def remake_after_patch(capture: Capture, **kwargs: Any) -> None:
    ask_for_thumbnails([capture])


@receiver(content_erased)
def erase(capture_ids: set[int], **kwargs: Any) -> None:
    made = Thumbnail.objects.filter(pk__in=capture_ids)
    made.update(image=None)
    browser_jobs.ask_for(Thumbnail, list(made.values_list("pk", flat=True)), later=True)
