"""Filters that the staff lists and the API share."""

from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from collection.models import Nomination, Site


class SiteSearch(django_filters.CharFilter):
    """By a site's address or its producer's name. `via` leads from the listed model to the site."""

    def __init__(self, *args: Any, via: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **({"label": _("Name or address"), "max_length": 500} | kwargs))
        self.via = via

    def filter(self, queryset: QuerySet, value: str) -> QuerySet:
        if not value:
            return queryset
        return queryset.filter(
            Q(**{f"{self.via}url__icontains": value}) | Q(**{f"{self.via}producer__name__icontains": value})
        )


def state_filter(choices: Any) -> django_filters.ChoiceFilter:
    return django_filters.ChoiceFilter(label=_("State"), choices=choices, empty_label=_("Any"))


class SiteFilters(django_filters.FilterSet):
    q = SiteSearch()
    state = state_filter(Site.State.choices)


class NominationFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    state = state_filter(Nomination.State.choices)
