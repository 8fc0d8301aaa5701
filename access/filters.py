"""Filters that the staff lists and the API share."""

import django_filters
from django import forms
from django.db.models import Q, QuerySet
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Level, ProblemReport, SharedPage
from access.policy.decision import Condition
from access.policy.explanations import held_by
from collection.filters import SiteSearch, choice_filter, state_filter
from collection.models import Site

_OF_ONE_CAPTURE = (
    *(Condition.OPEN, Condition.UNFINISHED, Condition.TEST, Condition.WITHHELD, Condition.SIGNED_IN),
    *(Condition.UNLISTED, Condition.RESTRICTED_ELSEWHERE),
    *(Condition.TOO_RECENT, Condition.TAKEN_DOWN, Condition.OWNER_ELSEWHERE),
    *(Condition.EMBARGOED_ELSEWHERE, Condition.ERASED, Condition.DARK_AT_HOME),
)
_SITE_CONDITIONS = [(each.value, capfirst(each.label)) for each in Condition if each not in _OF_ONE_CAPTURE]


class ReadinessFilters(django_filters.FilterSet):
    """Filters for sites from access.policy.explanations.with_standing."""

    q = SiteSearch()
    level = choice_filter(_("Open to"), Level.choices)
    hold = choice_filter(_("Held back because"), _SITE_CONDITIONS, method="by_hold")
    answer = choice_filter(_("Owner's answer"), [*Answer.choices, ("none", _("None"))], method="by_answer")

    def by_hold(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        return sites.filter(held_by(Condition(value)))

    def by_answer(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
        silent = Q(permission=None) | Q(permission__answer="")
        return sites.filter(silent if value == "none" else Q(permission__answer=value))


class TakedownFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("url", "icontains", label=_("Address"), max_length=500)
    state = choice_filter(_("State"), [("in-force", _("In force")), ("lifted", _("Lifted"))], method="by_state")

    def by_state(self, takedowns: QuerySet, name: str, value: str) -> QuerySet:
        return takedowns.filter(lifted_at__isnull=value == "in-force")


class LinkFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Address"), method="by_address", max_length=500)
    state = choice_filter(_("State"), [("works", _("Works")), ("revoked", _("Revoked"))], method="by_state")

    def by_address(self, links: QuerySet, name: str, value: str) -> QuerySet:
        return links.filter(pk__in=SharedPage.objects.filter(url__icontains=value).values("link"))

    def by_state(self, links: QuerySet, name: str, value: str) -> QuerySet:
        return links.filter(revoked_at__isnull=value == "works")


class ProblemFilters(django_filters.FilterSet):
    q = SiteSearch(via="capture__site__")
    kind = choice_filter(_("Problem"), ProblemReport.Kind.choices)
    state = state_filter(ProblemReport.State.choices)


class MissFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("url", "icontains", label=_("Address"), max_length=500)
    is_page = django_filters.BooleanFilter(
        label=_("Kind"), widget=forms.Select(choices=[("", _("Any")), (False, _("Part of a page")), (True, _("Page"))])
    )
