"""A drill's records with their cells, for a page or a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from django.conf import settings
from django.db.models import OuterRef, Q, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy.decision import Viewer, enterable_captures
from access.policy.listings import shown_listings
from access.replay.links import replay_url
from acquisition.models import Capture
from catalog.drill.columns import Placing, Values
from catalog.drill.facets import OfField
from catalog.drill.layouts import MAX_PER_PAGE
from catalog.drill.path import Drill
from catalog.models import Record
from catalog.records.description import spans_captured
from collection.models import Field, FieldValue, Site
from core.batches import batches

_RECORDS = Record.objects.select_related("site__collection", "site__producer__type").only(
    *("names", "title", "language", "other_languages", "first_captured", "last_captured"),
    *("site__url", "site__active_site_unlinked"),
    *("site__collection__title", "site__collection__slug", "site__producer__name", "site__producer__type__name"),
)


class Result(NamedTuple):
    record: Record
    cells: list[str]  # one for each column, the name first


def per_page(drill: Drill) -> int:
    asked = drill.settings.get("per_page", "")
    is_possible = asked.isdecimal() and len(asked) < 9 and int(asked) > 0
    return min(int(asked), MAX_PER_PAGE) if is_possible else drill.levels[-1].layout.per_page


def results_of(drill: Drill, site_ids: list[int]) -> list[Result]:
    found = {record.site_id: record for record in _RECORDS.filter(site__in=site_ids)}
    fields = [column.facet.field for column in drill.columns if isinstance(column.facet, OfField)]
    listings = _listings(drill, site_ids)
    here = drill.levels[-1].collection
    places = {pk: record.site for pk, record in found.items()}
    for listing in (each for own in listings.values() for each in reversed(own)):
        if here and listing.collection_id == here.pk:
            places[listing.home_id] = listing
    values = _values(list(places.values()), fields) if fields else {}
    results = []
    for record in (found[pk] for pk in site_ids if pk in found):
        site = places[record.site_id]
        own = values.get((None, site.pk), {}) | values.get((site.producer_id, None), {})
        titles = {each.collection_id: each.collection.title for each in (record.site, *listings[record.site_id])}
        placing = Placing(own, str(site.producer.type or ""), list(titles.values()))
        results.append(Result(record, [column.cell(record, placing) for column in drill.columns]))
    return results


def _listings(drill: Drill, site_ids: list[int]) -> dict[int, list[Site]]:
    """Return by site its listings in further collections."""
    found = defaultdict(list)
    if listed := drill.rows.listed(site_ids):
        shown = shown_listings(drill.viewer).filter(listing_of__in=listed)
        for listing in shown.select_related("collection", "producer__type").order_by("pk"):
            found[listing.home_id].append(listing)
    return found


def _values(sites: list[Site], fields: list[Field]) -> dict[tuple[int | None, int | None], Values]:
    """Return values by producer or site. It reads all fields, or the database might start from one's many values."""
    owners = Q(producer__in=[site.producer_id for site in sites])
    if any(field.about == Field.About.SITE for field in fields):
        owners |= Q(site__in=sites)
    found: dict[tuple[int | None, int | None], Values] = defaultdict(dict)
    rows = FieldValue.objects.filter(owners).values_list("producer", "site", "field", "term__label", "text")
    for producer, site, field, label, text in rows.order_by("pk"):
        found[producer, site].setdefault(field, []).append(label or text)
    return found


def spreadsheet(drill: Drill) -> Iterator[list[str]]:
    """Yield the headings and the rows: the screen's columns, and then addresses and whole dates."""
    labels = [column.label for column in drill.columns]
    yield [*labels, _("Active site"), _("Record"), _("First captured"), _("Last captured"), _("Replay")]
    for batch in batches(drill.ordered()[:], 450):  # `_values` takes two parameters for each
        spans = spans_captured(batch, drill.viewer)
        replays = _newest_replays(batch, drill.viewer)
        for record, cells in results_of(drill, batch):
            active = "" if record.site.active_site_unlinked else record.site.url
            addresses = [active, settings.APP_URL + record.get_absolute_url()]
            span = spans.get(record.site_id, [None, None])
            days = [timezone.localdate(at).isoformat() if at else "" for at in span]
            yield [*cells, *addresses, *days, replays.get(record.site_id, "")]


def _newest_replays(site_ids: list[int], viewer: Viewer) -> dict[int, str]:
    """Return, by site, the address of the newest capture that the viewer may replay."""
    enterable = enterable_captures(viewer).filter(captured_at__isnull=False)
    newest = enterable.filter(site=OuterRef("pk")).order_by("is_single_page", "-captured_at", "-pk").values("pk")[:1]
    ids = Site.objects.filter(pk__in=site_ids).values_list(Subquery(newest), flat=True)
    entries = dict(enterable.filter(pk__in=[pk for pk in ids if pk]).values_list("pk", "opens_at"))
    captures = Capture.objects.filter(pk__in=entries)
    return {capture.site_id: replay_url(capture, url=entries[capture.pk]) for capture in captures}
