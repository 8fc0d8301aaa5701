"""What a producer type's patterns would make of its sites, before they are saved."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _

from catalog.models import Record
from catalog.records.derived_fields import adopted_by, own_year
from catalog.records.pattern_rendering import Constructor, Facts
from collection.filters import search_words
from collection.models import Field, ProducerType, Site, Term
from collection.schema.values import values_of

SAMPLES = 3


def preview(kind: ProducerType, patterns: Mapping[str, str], search: str = "") -> list[dict[str, Any]]:
    """Construct records for a few sites, or a made-up one if there is none. Raises ValidationError, by pattern."""
    constructor = Constructor(kind.collection, kind, patterns)
    constructor.check()
    matching = (Q(keywords__contains=word) for word in search_words(search))
    found = Site.objects.filter(*matching, collection=kind.collection_id, producer__type=kind, merged_into=None)
    sites = list(found.select_related("producer").order_by("sort_name", "pk")[:SAMPLES])
    values = values_of(sites)
    records = list(Record.objects.filter(site__in=sites))
    adopted = adopted_by(records)
    years = {record.site_id: own_year(record, adopted.get(record.pk)) for record in records}
    samples = {site.pk: Facts(site.producer.name, site.url, values[site.pk], years.get(site.pk)) for site in sites}
    if not samples and not search:
        name = _("Example, Alex") if kind.personal else _("Example Society")
        samples = {0: Facts(name, "http://site.example/", {field: _made_up(field) for field in constructor.fields})}
    return [constructor.construct(facts) | {"site": pk or None, "name": facts.label} for pk, facts in samples.items()]


def _made_up(field: Field) -> list[str]:
    if field.vocabulary_id:
        return list(Term.objects.filter(vocabulary=field.vocabulary_id).values_list("label", flat=True)[:1])
    return [{Field.Kind.NUMBER: "12", Field.Kind.DATE: "2002-11-05", Field.Kind.YES_NO: "Yes"}.get(field.kind, "1")]  # type: ignore[call-overload]
