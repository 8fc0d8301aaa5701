from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from acquisition.agents.overdue import missing_from
from acquisition.agents.work import asked
from acquisition.filters import CrawlFilters, EntryFilters
from acquisition.models import Crawl, CrawlEntry
from acquisition.schedule.calendar import month_of, with_counts
from acquisition.schedule.holds import today_in
from acquisition.views.schedule.common import object_for
from collection.permissions import Ability, collection_for
from core.web.listing import Badge, Column, Listing
from core.web.pieces import person

_TONES = {"pending": "busy", "captured": "good", "failed": "bad"}


def _remarks(crawl: Crawl) -> str:
    if crawl.hold:
        return crawl.get_hold_display()
    if crawl.missed_turns:
        text = ngettext("Also replaces %d missed crawl.", "Also replaces %d missed crawls.", crawl.missed_turns)
        return text % crawl.missed_turns
    return _("Started by %s.") % person(crawl.started_by) if crawl.started_by else ""


def _tally(state: CrawlEntry.State) -> Column:
    return Column(state.value, state.label, lambda crawl: getattr(crawl, state.value), style="number")


def _result(entry: CrawlEntry) -> Badge:
    if entry.awaits_agent and entry.state == CrawlEntry.State.PENDING:
        return Badge(str(_("With the agent")), "busy")
    return Badge(entry.get_state_display(), _TONES.get(entry.state, ""))


def _site_link(entry: CrawlEntry) -> str:
    return entry.request.site.get_absolute_url()


def _capture_link(entry: Any) -> str:
    if entry.capture_id and entry.request.site.listing_of_id:  # the capture's page is in another collection
        return entry.request.site.get_absolute_url()
    return reverse("acquisition:capture", args=[entry.capture_id]) if entry.capture_id else ""


COLUMNS = [
    Column("crawl", _("Crawl"), str, "bucket", Crawl.get_absolute_url),
    Column("started", _("Started"), lambda crawl: crawl.started_at, "started_at", style="date"),
    *map(_tally, CrawlEntry.State),
    Column("agent", _("Agent"), lambda crawl: person(crawl.agent) if crawl.agent else ""),
    Column("remarks", _("Remarks"), _remarks),
]
ENTRY_COLUMNS = [
    Column("site", _("Site"), lambda e: e.request.site, "request__site__sort_name", _site_link),
    Column("url", _("Address"), lambda entry: entry.url, "url", style="url"),
    Column("state", _("Result"), _result, "state"),
    Column("capture", _("Capture"), lambda entry: entry.capture_id, link=_capture_link),
    Column("tries", _("Tries"), lambda entry: entry.tries, "tries", style="number"),
    Column("why", _("Why not"), lambda entry: entry.why, "reason"),
    Column("retry", _("Next try"), lambda entry: entry.retry_at, "retry_at", style="date"),
]


def crawl_page(request: HttpRequest, pk: int) -> HttpResponseBase:
    crawl, collection = object_for(request, Ability.VIEW, with_counts(Crawl.objects.all()), pk, "bucket__collection")
    entries = crawl.entries.select_related("request__site__producer")
    listing = Listing(request, EntryFilters(request.GET, entries), ENTRY_COLUMNS, "site", ids_first=True)
    context: dict[str, Any] = {"collection": collection, "crawl": crawl, "remarks": _remarks(crawl)}
    if crawl.agent_id:
        context |= {"asked": asked().filter(crawl=crawl).count(), "missing": missing_from(crawl).count()}
    with timezone.override(collection.time_zone):
        name = f"{collection.slug}-{crawl.bucket.slug}-{crawl.number}"
        return listing.respond("acquisition/schedule/crawl.html", context, name)


def calendar(request: HttpRequest, slug: str) -> HttpResponseBase:
    """Show a month of past and coming crawls, above the list of them all."""
    collection = collection_for(request.user, Ability.VIEW, slug)
    today = today_in(collection)
    first = _month_asked(request.GET.get("month", "")) or today.replace(day=1)
    context = {
        "collection": collection,
        "today": today,
        "first": first,
        "earlier": first - timedelta(days=1),
        "later": first + timedelta(days=31),
        "weeks": month_of(collection, first.year, first.month),
    }
    crawls = with_counts(Crawl.objects.filter(bucket__collection=collection))
    crawls = crawls.prefetch_related("bucket", "started_by", "agent")
    with timezone.override(collection.time_zone):
        listing = Listing(request, CrawlFilters(request.GET, crawls, collection=collection), COLUMNS, "-started")
        return listing.respond("acquisition/schedule/calendar.html", context, f"{slug}-crawls")


def _month_asked(text: str) -> date | None:
    try:
        first = date.fromisoformat(f"{text}-01")
    except ValueError:
        return None
    return first if 1990 <= first.year <= 2200 else None
