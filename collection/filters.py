"""Filters that the staff lists and the API share."""

import re
from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Field, FormerName, Nomination, Producer, ProducerType, Sample, Site
from collection.schema.groups import Group
from collection.sites.producers import FOUND, having_site
from collection.sites.tags import tagged, tags_in
from core.text import folded
from core.web.ids import id_in

MAX_TAGS_OFFERED = 500
MAX_WORDS = 20
_LISTED = ("listed", _("Listed from another collection"))
_ADDRESS_TRIMMINGS = re.compile(r"^(https?://)?(www\.)?|[/,]$")


def search_words(text: str) -> list[str]:
    """Split a query into words, so that an address is found whatever its scheme, www or trailing slash."""
    return [_ADDRESS_TRIMMINGS.sub("", word) or word for word in folded(text).split()[:MAX_WORDS]]


class SiteSearch(django_filters.CharFilter):
    """Finds sites by any name or seed that they have had. `via` leads from the listed model to the site."""

    def __init__(self, *args: Any, via: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **({"label": _("Name or address"), "max_length": 2000} | kwargs))
        self.via = via

    def filter(self, queryset: QuerySet, value: str) -> QuerySet:
        return queryset.filter(*(Q(**{f"{self.via}keywords__contains": word}) for word in search_words(value or "")))


def choice_filter(label: Any, choices: Any = (), **options: Any) -> django_filters.ChoiceFilter:
    return django_filters.ChoiceFilter(label=label, choices=choices, empty_label=_("Any"), **options)


def state_filter(choices: Any) -> django_filters.ChoiceFilter:
    return choice_filter(_("State"), choices)


class SiteFilters(django_filters.FilterSet):
    q = SiteSearch()
    state = choice_filter(_("State"), [*Site.State.choices, ("found", _("Found")), _LISTED], method="by_state")
    type = django_filters.CharFilter("producer__type__slug")
    tag = django_filters.CharFilter(method="by_tag")
    priority = choice_filter(_("Priority"), [("high", _("High")), ("normal", _("Normal"))], method="by_priority")

    def by_state(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        if value == "listed":
            return sites.exclude(listing_of=None)
        return sites.filter(state__in=FOUND if value == "found" else [value])

    def by_tag(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        return tagged(sites, value)

    def by_priority(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        return sites.filter(high_priority=value == "high")


class ProducerFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Name"), max_length=500, method="by_name")
    type = django_filters.CharFilter("type__slug")
    site = choice_filter(_("Site"), [("found", _("Found")), ("missing", _("Not found yet"))], method="by_site")

    def by_name(self, producers: QuerySet[Producer], name: str, value: str) -> QuerySet[Producer]:
        for word in search_words(value):
            former = FormerName.objects.filter(sort_name__contains=word).values("producer")
            producers = producers.filter(Q(sort_name__contains=word) | Q(pk__in=former))
        return producers

    def by_site(self, producers: QuerySet[Producer], name: str, value: str) -> QuerySet[Producer]:
        return having_site(producers, value == "found")


class WithinCollection(django_filters.FilterSet):
    """Filters for some collections' sites or producers, which offer their own types and tags.

    `value` and `sample` come by links from the coverage and sample pages, and show only while they are in use.
    """

    def __init__(self, data: Any, queryset: QuerySet, *collections: Collection) -> None:
        super().__init__(data, queryset)
        self._of_sites = queryset.model is Site
        self._via = "producer__" if self._of_sites else ""
        types = list(dict(ProducerType.objects.filter(collection__in=collections).values_list("slug", "name")).items())
        untyped = {"null_label": _("Not known"), "null_value": "-"}
        self._offer("type", _("Producer type"), types, field_name=f"{self._via}type__slug", **untyped)
        if self._of_sites:
            sites = Site.objects.filter(collection__in=collections)
            tags = dict.fromkeys(filter(None, [*tags_in(sites)[:MAX_TAGS_OFFERED], data.get("tag")]))
            self._offer("tag", _("Tag"), [(tag, tag) for tag in tags], method="by_tag")
        if asked := data.get("value"):
            pk, _colon, value = asked.partition(":")
            field = Field.objects.filter(producer_type__collection__in=collections, pk=id_in(pk)).first()
            self._group = field and Group(field, value)
            choices: list[Any] = [(asked, value or _("Not known"))] if field else [("", "")]
            self._offer("value", field.label if field else _("Field"), choices, method="by_value")
        if asked := data.get("sample"):
            self._sample: Sample | None = Sample.objects.filter(collection__in=collections, pk=id_in(asked)).first()
            choices = [(asked, self._sample)] if self._sample else [("", "")]
            self._offer("sample", _("Sample"), choices, method="by_sample")

    def by_value(self, items: QuerySet, name: str, value: str) -> QuerySet:
        assert self._group
        return self._group.sites(items) if self._of_sites else self._group.producers(items)

    def by_sample(self, items: QuerySet, name: str, value: str) -> QuerySet:
        assert self._sample
        return items.filter(**{f"{self._via}pk__in": self._sample.entries.filter(drawn=True).values("producer")})

    def _offer(self, name: str, label: Any, choices: list, **options: Any) -> None:
        if choices:
            self.filters[name] = choice_filter(label, choices, **options)
            self.filters[name].parent = self
        else:
            del self.filters[name]


class NominationFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    state = state_filter(Nomination.State.choices)
