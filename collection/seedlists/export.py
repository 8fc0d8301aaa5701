"""A collection's sites and producers as a list that imports again with nothing lost."""

from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Count, Max, Q

from collection.models import Collection, Contact, Field, FieldValue, ListedDetails, Nomination, Producer, Seed, Site
from collection.models.descriptions import ELEMENTS, OWN_FIELD
from collection.schema.values import name_key
from collection.seedlists.capture_columns import details_text
from collection.seedlists.cells import guarded, seeds_text
from collection.seedlists.columns import OWN_FIELD_HEADING, OWN_HEADINGS, PARTS
from collection.seedlists.details.dublin_core import DC
from core.batches import BATCH, batches
from core.web.spreadsheets import csv_text

_FIRST = ("url", "name", "type")
_LATER = ("seeds", "frequency", "scope", "profile", "priority", "tags", "notes", "reason", "status", "producer-number")
_CONTACT = {"contact": "address", "contact-kind": "kind", "contact-name": "name", "contact-source": "source"}

Cells = dict[str, str]  # by part, or by the key of a field


def seeds_csv(collection: Collection) -> Iterator[str]:
    """Yield CSV with a row for each site, and for each producer that has none. It holds contacts and private notes."""
    return csv_text(_rows(collection))


def _rows(collection: Collection) -> Iterator[list[str]]:
    fields = Field.objects.filter(producer_type__collection=collection)
    labels: dict[str, str] = {}
    for own in fields.order_by("producer_type__position", "producer_type", "position", "pk"):
        key = name_key(own.label)
        labels.setdefault(_column_of(own), f"Field: {own.label}" if key in OWN_HEADINGS else guarded(own.label))
    labels |= _listed_headings(collection)
    producers = collection.producers.filter(merged_into=None).order_by("pk")
    most = producers.annotate(count=Count("contacts")).aggregate(most=Max("count"))["most"] or 1
    first, later, contact = ([PARTS[part].heading for part in parts] for parts in (_FIRST, _LATER, _CONTACT))
    yield [*first, *labels.values(), *later, *contact * most]
    numbers = {pk: number for number, pk in enumerate(producers.values_list("pk", flat=True), 1)}
    by_id = fields.in_bulk()
    for batch in batches(numbers, BATCH // 2):
        values = _values_of(batch, by_id)
        sites = _sites_of(batch)
        contacts: dict[int, list[str]] = defaultdict(list)
        for one in Contact.objects.filter(producer__in=batch):
            contacts[one.producer_id] += [guarded(getattr(one, name)) for name in _CONTACT.values()]
        described = Producer.objects.filter(pk__in=batch).order_by("pk").values_list("pk", "name", "type__name")
        for pk, name, kind in described:
            about = {"name": guarded(name), "type": guarded(kind or ""), "producer-number": str(numbers[pk])}
            reach = contacts[pk] + [""] * (len(_CONTACT) * most - len(contacts[pk]))
            for site_id, cells in sites[pk] or [(0, {})]:
                row = about | values[None, pk] | values[site_id, None] | cells
                yield [row.get(key, "") for key in (*_FIRST, *labels, *_LATER)] + reach


def _listed_headings(collection: Collection) -> dict[str, str]:
    """Return the headings of the columns that hold what lists have said of the sites, if any have."""
    listed = ListedDetails.objects.filter(site__collection=collection, site__merged_into=None)
    keys: set[str] = set()
    for batch in batches(list(listed.values_list("pk", flat=True))):
        keys.update(*ListedDetails.objects.filter(pk__in=batch).values_list("elements", flat=True))
    headings = {DC + key: DC + key for key in ELEMENTS if key in keys}
    headings |= {DC + key: OWN_FIELD_HEADING + key.removeprefix(OWN_FIELD) for key in sorted(keys - set(ELEMENTS))}
    return headings | ({"access": PARTS["access"].heading} if listed.filter(is_private=True).exists() else {})


def _column_of(own: Field) -> str:
    return f"field:{name_key(own.label)}"


def _values_of(producer_ids: list[int], fields: dict[int, Field]) -> dict[tuple[int | None, int | None], Cells]:
    found: dict[tuple[int | None, int | None], Cells] = defaultdict(dict)
    columns = {pk: _column_of(own) for pk, own in fields.items()}
    sites = Site.objects.filter(producer__in=producer_ids)
    rows = FieldValue.objects.filter(Q(producer__in=producer_ids) | Q(site__in=sites)).order_by("pk")
    for site, producer, pk, term, text in rows.values_list("site", "producer", "field", "term__label", "text"):
        cells = found[site, producer]
        column = columns[pk]
        if column in cells:
            cells[column] += f"; {term or text}"
        else:
            cells[column] = text if fields[pk].kind in (Field.Kind.NUMBER, Field.Kind.DATE) else guarded(term or text)
    return found


def _sites_of(producer_ids: list[int]) -> dict[int, list[tuple[int, Cells]]]:
    sites = Site.objects.filter(producer__in=producer_ids).exclude(state=Site.State.MERGED).order_by("pk")
    reasons = dict(Nomination.objects.filter(site__in=sites).order_by("-pk").values_list("site", "reason"))
    seeds, found = defaultdict(list), defaultdict(list)
    for seed in Seed.objects.filter(site__in=sites).main_first():
        seeds[seed.site_id].append(seed)
    for site in sites.select_related("bucket", "listed"):
        listed = seeds_text(seeds[site.pk])
        cells = {
            "url": site.url,
            "seeds": "" if listed == site.url else listed,
            "frequency": site.bucket.name if site.bucket else "",
            "scope": site.profile.scope if site.profile else "",
            "profile": details_text(site.profile) if site.profile else "",
            "priority": "Yes" if site.high_priority else "No",
            "tags": "; ".join(site.tags),
            "notes": site.notes,
            "reason": reasons.get(site.pk, ""),
            "status": site.state,
        }
        if details := getattr(site, "listed", None):
            cells |= {DC + key: "||".join(values) for key, values in details.elements.items()}
            cells["access"] = "Private" if details.is_private else ""
        found[site.producer_id].append((site.pk, {part: guarded(text) for part, text in cells.items()}))
    return found
