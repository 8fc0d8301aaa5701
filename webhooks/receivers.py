"""Queueing a delivery for each event, in the transaction that caused it."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Q
from django.dispatch import receiver
from django.utils.translation import gettext as _

from access.policy.bulk import among
from access.policy.decision import PUBLIC, listed, unlisted
from access.signals import access_changed, answers_recorded
from acquisition.models import Capture
from acquisition.signals import captures_finished
from catalog.models import Record
from catalog.models.records import UNMERGED
from catalog.signals import publication_changed
from collection.audit.watching import changing
from collection.models import Collection, Site
from core.db.writers import append_rows
from core.jobs import enqueue_on_commit
from preservation.signals import archive_restored
from qa.models import Finding, Severity
from qa.signals import findings_raised
from webhooks.actions import SEND_JOB
from webhooks.models import Delivery, EventType, Webhook, new_message_id

Event = tuple[EventType, dict[str, Any]]  # its data names a site


@receiver(captures_finished)
def announce_captures(captures: list[Capture], **kwargs: Any) -> None:
    def event_of(capture: Capture) -> Event:
        is_finished = capture.state == Capture.State.FINISHED
        data = {"site": capture.site_id, "capture": capture.pk, "state": str(capture.state)}
        return EventType.CAPTURE_FINISHED if is_finished else EventType.CAPTURE_FAILED, data

    _queue(event_of(capture) for capture in captures if not capture.is_test)


@receiver(findings_raised)
def announce_findings(findings: list[Finding], **kwargs: Any) -> None:
    def events() -> Iterable[Event]:
        of_capture: dict[int, list[dict[str, str]]] = {}
        for finding in findings:
            brief = {"code": finding.code, "severity": Severity(finding.severity).name.lower()}
            of_capture.setdefault(finding.capture_id, []).append(brief)
        for pk, site in Capture.objects.filter(pk__in=among(of_capture)).order_by("pk").values_list("pk", "site"):
            yield EventType.FINDINGS_RAISED, {"site": site, "capture": pk, "findings": of_capture[pk]}

    _queue(events())


@receiver(answers_recorded)
def announce_answers(site_ids: list[int], answer: str, **kwargs: Any) -> None:
    _queue((EventType.ANSWER_RECORDED, {"site": pk, "answer": answer or None}) for pk in site_ids)


@receiver(publication_changed)
def announce_publication(site_ids: list[int], **kwargs: Any) -> None:
    """Tell nothing of a record that waits for its launch, since its link leads nowhere yet."""
    _unpublished, dark = unlisted(PUBLIC, "site__")
    _queue(_record_events(site_ids, ~dark))


@receiver(access_changed, sender=Collection)
def announce_launch(site_ids: list[int], **kwargs: Any) -> None:
    """A launch makes published records public, and undoing it takes them away."""
    _queue(_record_events(site_ids, Q(state=Record.State.PUBLISHED)))


@receiver(archive_restored)
def hold_back_old_events(**kwargs: Any) -> None:
    problem = _("It was waiting when a backup was restored, and may have been sent already.")
    Delivery.objects.filter(state=Delivery.State.WAITING).update(state=Delivery.State.HELD, problem=problem)
    # It may have been deleted since, or had its secret renewed, and a rehearsal must not write to real receivers.
    with changing(Webhook.objects.all()):
        Webhook.objects.update(is_paused=True)


def _record_events(site_ids: list[int], which: Q) -> Iterable[Event]:
    records = Record.objects.filter(UNMERGED, which, site__in=among(site_ids)).order_by("pk")
    public = set(records.filter(listed(PUBLIC, "site__")).values_list("pk", flat=True))
    for pk, site in records.values_list("pk", "site"):
        yield EventType.RECORD_PUBLISHED if pk in public else EventType.RECORD_WITHDRAWN, {"site": site, "record": pk}


def _queue(lazy_events: Iterable[Event]) -> None:
    """Store a delivery for each webhook that wants an event. Without webhooks, the events are not even worked out."""
    webhooks = list(Webhook.objects.values_list("pk", "events", "collection"))
    if not webhooks:
        return
    events = list(lazy_events)
    sites = Site.objects.filter(pk__in=among({data["site"] for _event, data in events}))
    places = {pk: place for pk, *place in sites.values_list("pk", "collection", "collection__slug")}
    rows = []
    for event, data in events:
        collection, slug = places[data["site"]]
        for webhook, wanted, only in webhooks:
            if event in wanted and only in (None, collection):
                rows.append((webhook, new_message_id(), event.value, {"collection": slug} | data))
    if rows:
        append_rows(Delivery(), ("webhook", "message_id", "event", "data"), rows)
        enqueue_on_commit(SEND_JOB)
