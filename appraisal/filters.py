"""Filters that the staff lists and the API share."""

from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from appraisal.analysis import frequency_advice, reappraisal
from appraisal.models import Exploration, LiveCheck, Mention, ResourceSample, Source, SuggestionDecision, Survey
from collection.filters import SiteSearch, choice_filter, search_words, state_filter

YES_NO = [("yes", _("Yes")), ("no", _("No"))]


class TextSearch(django_filters.CharFilter):
    """Looks for each word in any of the fields `within`."""

    def __init__(self, *args: Any, within: tuple[str, ...] = (), **kwargs: Any) -> None:
        super().__init__(*args, **({"label": _("Address or word"), "max_length": 2000} | kwargs))
        self.within = within

    def filter(self, queryset: QuerySet, value: str) -> QuerySet:
        for word in search_words(value or ""):
            queryset = queryset.filter(Q(*((f"{name}__icontains", word) for name in self.within), _connector=Q.OR))
        return queryset


class SuggestionFilters(django_filters.FilterSet):
    q = TextSearch(within=("url", "words"))
    state = state_filter(SuggestionDecision.State.choices)


class SharedLinkFilters(django_filters.FilterSet):
    q = TextSearch(within=("url", "title"))
    state = state_filter(SuggestionDecision.State.choices)
    source = django_filters.NumberFilter(method="by_source", decimal_places=0, max_digits=18)

    def by_source(self, links: QuerySet, name: str, value: Any) -> QuerySet:
        return links.filter(pk__in=Mention.objects.filter(source=int(value), matches=True).values("link"))


FAILING = Q(failures__gt=0, is_paused=False)


class SourceFilters(django_filters.FilterSet):
    q = TextSearch(within=("url", "name", "keywords"))
    state = state_filter(Source.State.choices)
    failing = choice_filter(_("Cannot be read"), YES_NO, method="by_failing")

    def by_failing(self, sources: QuerySet, name: str, value: str) -> QuerySet:
        return sources.filter(FAILING if value == "yes" else ~FAILING)


class ExplorationFilters(django_filters.FilterSet):
    state = state_filter(Exploration.State.choices)


class ChangeFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    pace = choice_filter(_("Change"), Survey.Pace.choices)
    differs = choice_filter(_("Another bucket is advised"), YES_NO, method="by_advice")

    def by_advice(self, surveys: QuerySet, name: str, value: str) -> QuerySet:
        advised = frequency_advice.advises_a_change()
        return surveys.filter(advised) if value == "yes" else surveys.exclude(advised)


class RiskFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    sign = choice_filter(_("Sign"), Survey.Sign.choices, field_name="signs", lookup_expr="has_key")
    seen = choice_filter(_("Seen"), YES_NO, method="by_seen")

    def by_seen(self, surveys: QuerySet, name: str, value: str) -> QuerySet:
        return surveys.filter(has_new_signs=value == "no")


class LiveFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    verdict = choice_filter(_("On the live web"), LiveCheck.Verdict.choices)


class ReappraisalFilters(django_filters.FilterSet):
    q = SiteSearch(via="capture__site__")
    ground = choice_filter(_("Why"), reappraisal.Ground.choices, method="by_ground")
    kept = choice_filter(_("Marked to keep"), YES_NO, method="by_kept")

    def by_ground(self, readings: QuerySet, name: str, value: str) -> QuerySet:
        return readings.filter(reappraisal.having(value))

    def by_kept(self, readings: QuerySet, name: str, value: str) -> QuerySet:
        return readings.filter(is_kept=value == "yes")


class DrawnFilters(django_filters.FilterSet):
    q = TextSearch(within=("url", "mime"), label=_("Address or type"))


class SampleFilters(django_filters.FilterSet):
    stratified_by = choice_filter(_("Stratified by"), ResourceSample.Strata.choices)
