"""The audit log's filters and columns, for its page, its API route and its command."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import Any

import django_filters
from django import forms
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import AuditEntry, Collection
from core.db import walks

_HEADINGS = [
    *(_("Number"), _("When"), _("By"), _("Person"), _("Through"), _("Address"), _("Kind"), _("Action"), _("What")),
    *(_("Collection"), _("On what")),
]


def _day_filter(label: Any, method: str) -> django_filters.DateFilter:
    limits = [MinValueValidator(date(1901, 1, 1)), MaxValueValidator(date(2999, 12, 31))]
    widget = forms.DateInput({"type": "date"})
    return django_filters.DateFilter(label=label, method=method, widget=widget, validators=limits)


def _start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


class EntryFilters(django_filters.FilterSet):
    q = django_filters.CharFilter(label=_("Text"), method="with_text", max_length=500)
    since = _day_filter(_("First day"), "from_day")
    until = _day_filter(_("Last day"), "until_day")
    person = django_filters.CharFilter(label=_("User name"), method="by_person", max_length=254)
    kind = django_filters.ChoiceFilter(label=_("Kind"), choices=AuditEntry.Kind.choices, empty_label=_("Any"))
    collection = django_filters.CharFilter(label=_("Collection"))

    def with_text(self, rows: QuerySet, name: str, text: str) -> QuerySet:
        found = Q(text__icontains=text) | Q(subjects__icontains=text) | Q(via__icontains=text)
        return rows.filter(found | Q(address=text) | Q(action=text) | Q(username=text))

    def from_day(self, rows: QuerySet, name: str, day: date) -> QuerySet:
        return rows.filter(at__gte=_start_of(day))

    def until_day(self, rows: QuerySet, name: str, day: date) -> QuerySet:
        return rows.filter(at__lt=_start_of(day + timedelta(days=1)))

    def by_person(self, rows: QuerySet, name: str, username: str) -> QuerySet:
        """Follow an account through changes of name. For one that is gone, only its name is left."""
        ids = list(User.objects.filter(username__iexact=username).values_list("pk", flat=True))
        return rows.filter(user_id__in=ids) if ids else rows.filter(username__iexact=username)


class PageFilters(EntryFilters):
    collection = django_filters.ChoiceFilter(
        label=_("Collection"),
        choices=lambda: list(Collection.objects.values_list("slug", "title")),
        empty_label=_("Any"),
    )


def spreadsheet(entries: QuerySet[AuditEntry]) -> Iterator[list[object]]:
    """Yield a row for each thing that was acted on. Those of a bulk action share their entry's number."""
    yield [str(heading) for heading in _HEADINGS]
    for entry in walks.each(entries):
        at = timezone.localtime(entry.at).isoformat(" ", "seconds")
        start = [entry.pk, at, entry.by, entry.username, entry.via, entry.address, entry.kind, entry.action]
        for subject in entry.subjects.split("\n"):
            yield [*start, entry.text, entry.collection, subject]
