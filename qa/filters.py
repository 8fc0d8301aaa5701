from typing import Any

import django_filters
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.filters import SiteSearch, choice_filter
from core.web.fields import DayField
from core.web.ids import MAX_ID
from qa.models import Check, Code, Review, Severity
from qa.remedies.with_browser import made_without_browser
from qa.review import claims


class _Day(django_filters.DateFilter):
    field_class = DayField


class CaseFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    reason = choice_filter(_("Queued for"), Check.Reason.choices)
    finding = choice_filter(_("Finding"), Code.choices, field_name="capture__findings__code")
    holder = choice_filter(
        _("Reviewer"), [("me", _("Me")), ("nobody", _("Nobody")), ("others", _("Someone else"))], method="by_holder"
    )
    overdue = choice_filter(_("Deadline"), [("yes", _("Overdue")), ("no", _("Not yet"))], method="by_deadline")

    def by_holder(self, cases: QuerySet, name: str, value: str) -> QuerySet:
        user: User = self.request.user
        mine = claims.held_by(user)
        nobodys = claims.unheld()
        return cases.filter({"me": mine, "nobody": nobodys, "others": ~nobodys & ~Q(holder=user)}[value])

    def by_deadline(self, cases: QuerySet, name: str, value: str) -> QuerySet:
        return (cases.filter if value == "yes" else cases.exclude)(due_at__lt=timezone.now())


class CheckFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    finding = choice_filter(_("Finding"), Code.choices, field_name="capture__findings__code")
    severity = choice_filter(_("Worst finding"), Severity.choices)
    standing = choice_filter(
        _("Review"),
        [("queued", _("Queued")), ("none", _("Not reviewed")), *Review.Verdict.choices],
        method="by_standing",
    )
    browser = choice_filter(_("Browser"), [("lacking", _("Last captured without one"))], method="by_browser")
    since = _Day("at", "date__gte", label=_("From"))
    until = _Day("at", "date__lte", label=_("Until"))
    round = django_filters.NumberFilter("round__number", label=_("Round"), min_value=1, max_value=MAX_ID)

    def by_standing(self, checks: QuerySet, name: str, value: str) -> QuerySet:
        tests: dict[str, Any] = {"queued": Q(case__isnull=False), "none": Q(review=None)}
        return checks.filter(tests.get(value, Q(review__verdict=value)))

    def by_browser(self, checks: QuerySet, name: str, value: str) -> QuerySet:
        return made_without_browser(checks)


class PageFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("url", "icontains", label=_("Address contains"), max_length=2000)


class ReferralFilters(django_filters.FilterSet):
    q = SiteSearch(via="capture__site__")
    state = choice_filter(_("State"), [("open", _("Open")), ("closed", _("Closed"))], method="by_state")

    def by_state(self, referrals: QuerySet, name: str, value: str) -> QuerySet:
        return referrals.filter(closed_at__isnull=value == "open")


class DeletionFilters(django_filters.FilterSet):
    q = SiteSearch(via="capture__site__")


class RoundFilters(django_filters.FilterSet):
    since = _Day("started_at", "date__gte", label=_("Started from"))
