"""An agent's side of a crawl: fetching what is due, reporting a failure, and finishing."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.agents.limits import Limits
from acquisition.agents.overdue import NOT_DELIVERED, State, awaited, being_imported
from acquisition.models import Crawl, CrawlEntry, Reason
from acquisition.schedule.alerts import site_failed
from acquisition.schedule.capture_orders import settings_under
from acquisition.schedule.holds import Holds
from collection.models import Site
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.timeline import Actor, note
from core.text import one_line
from crawler.settings import Settings

MAX_REASON_LENGTH = 500


def asked() -> QuerySet[CrawlEntry]:
    """Return the entries that agents were asked to capture, whatever their state."""
    return CrawlEntry.objects.filter(asked_of_agent=True)


def due() -> QuerySet[CrawlEntry]:
    return awaited().filter(state=State.PENDING, crawl__agent_finished_at=None)


def settings_of(entries: Sequence[CrawlEntry]) -> dict[int, Settings]:
    """Return the current settings for one batch, by entry id. A site without usable settings is left out."""
    maker, limits = SettingsMaker(), Limits()
    found = {}
    sites = with_capture_details(Site.objects.all()).in_bulk([entry.request.site_id for entry in entries])
    for entry in entries:
        site = sites[entry.request.site_id]
        try:
            settings = settings_under(maker, site, entry.request.profile)
        except ValueError:
            continue
        if settings.seeds:
            found[entry.pk] = limits.applied_to(settings, site.collection_id)
    return found


def hand_out(entries: Sequence[CrawlEntry]) -> dict[int, Settings]:
    """Return `settings_of` the entries for an agent. Leave out sites just closed, without waiting for a job."""
    site_ids = [entry.request.site_id for entry in entries]
    closed = Holds(by_hand=True).among(site_ids).keys() | Limits().kept_at_home(site_ids)
    if new := {entry.crawl_id for entry in entries if not entry.crawl.fetched_at}:
        Crawl.objects.filter(pk__in=new, fetched_at=None).update(fetched_at=timezone.now())
    return settings_of([entry for entry in entries if entry.request.site_id not in closed])


@transaction.atomic
def report_failure(entry: CrawlEntry, reason: str, actor: Actor) -> None:
    """Record that the agent failed to capture a site. This is safe to repeat, and a later delivery still counts."""
    why = one_line(reason)
    if not 0 < len(why) <= MAX_REASON_LENGTH:
        raise ValidationError({"reason": _("Give the reason, in at most %d characters.") % MAX_REASON_LENGTH})
    detail = _("The agent reports: %s") % why
    failed = {"state": State.FAILED, "reason": Reason.FAILED, "detail": detail}
    if awaited().filter(pk=entry.pk).update(awaits_agent=False, **failed):
        note([entry.request.site_id], actor, "capture-failed", _("Capture failed: %(why)s") % {"why": why})
        if entry.request.site.high_priority:
            site_failed(entry.request.site, detail)


def finish(crawl: Crawl) -> None:
    """Record that the agent will deliver no more for this crawl. This is safe to repeat."""
    Crawl.objects.filter(pk=crawl.pk, agent_finished_at=None).update(agent_finished_at=timezone.now())
    close_finished()


def close_finished() -> None:
    """Fail what a finished crawl lacks, once all its files are read. The entries stay awaited, for the alert."""
    left_out = awaited().filter(state=State.PENDING, crawl__agent_finished_at__isnull=False)
    left_out = left_out.exclude(Exists(being_imported().filter(crawl=OuterRef("crawl"))))
    if left_out.exists():  # even an update of nothing waits for SQLite's one write lock
        left_out.update(**NOT_DELIVERED)
