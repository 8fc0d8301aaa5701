"""Filters that the staff lists and the API share."""

import django_filters
from django import forms
from django.db.models import Q, QuerySet
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Level, ProblemReport
from access.policy.decision import Condition
from access.policy.explanations import held_by
from collection.filters import SiteSearch, state_filter
from collection.models import Site

_OF_ONE_CAPTURE = (
    *(Condition.OPEN, Condition.UNFINISHED, Condition.TEST, Condition.WITHHELD),
    *(Condition.TOO_RECENT, Condition.TAKEN_DOWN, Condition.OWNER_ELSEWHERE),
    *(Condition.EMBARGOED_ELSEWHERE, Condition.ERASED),
)


class ReadinessFilters(django_filters.FilterSet):
    """For sites from access.policy.explanations.with_standing."""

    q = SiteSearch()
    level = django_filters.ChoiceFilter(label=_("Open to"), choices=Level.choices, empty_label=_("Any"))
    hold = django_filters.ChoiceFilter(
        label=_("Held back because"),
        choices=[(each.value, capfirst(each.label)) for each in Condition if each not in _OF_ONE_CAPTURE],
        empty_label=_("Any"),
        method="by_hold",
    )
    answer = django_filters.ChoiceFilter(
        label=_("Owner's answer"),
        choices=[*Answer.choices, ("none", _("None"))],
        empty_label=_("Any"),
        method="by_answer",
    )

    def by_hold(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        return sites.filter(held_by(Condition(value)))

    def by_answer(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        silent = Q(permission=None) | Q(permission__answer="")
        return sites.filter(silent if value == "none" else Q(permission__answer=value))


class TakedownFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("url", "icontains", label=_("Address"), max_length=500)
    state = django_filters.ChoiceFilter(
        label=_("State"),
        choices=[("in-force", _("In force")), ("lifted", _("Lifted"))],
        empty_label=_("Any"),
        method="by_state",
    )

    def by_state(self, takedowns: QuerySet, name: str, value: str) -> QuerySet:
        return takedowns.filter(lifted_at__isnull=value == "in-force")


class ProblemFilters(django_filters.FilterSet):
    q = SiteSearch(via="capture__site__")
    kind = django_filters.ChoiceFilter(label=_("Problem"), choices=ProblemReport.Kind.choices, empty_label=_("Any"))
    state = state_filter(ProblemReport.State.choices)


class MissFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("url", "icontains", label=_("Address"), max_length=500)
    is_page = django_filters.BooleanFilter(
        label=_("Kind"), widget=forms.Select(choices=[("", _("Any")), (False, _("Part of a page")), (True, _("Page"))])
    )
