"""Filters that the staff lists and the API share."""

from typing import Any

import django_filters
from django import forms
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_lazy as _

from acquisition.models import Alert, Capture, CrawlEntry, Reason
from acquisition.schedule.requests import open_requests
from collection.filters import SiteSearch, state_filter
from collection.models import Collection


def yes_or_no(label: Any, yes: Any, no: Any, **kwargs: Any) -> django_filters.BooleanFilter:
    widget = forms.NullBooleanSelect()
    widget.choices = [("unknown", _("Any")), ("true", yes), ("false", no)]
    return django_filters.BooleanFilter(label=label, widget=widget, **kwargs)


class CaptureFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    state = state_filter(Capture.State.choices)
    is_test = yes_or_no(_("Kind"), _("Tests"), _("Not tests"))
    withheld = yes_or_no(_("Withheld"), _("Yes"), _("No"))
    staff_only = yes_or_no(_("Signed in, not opened"), _("Yes"), _("No"))


class MonitorFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    host = django_filters.CharFilter(label=_("Host"), max_length=300)
    state = state_filter([choice for choice in Capture.State.choices if choice[0] in Capture.UNDER_WAY])


class WithinCollection(django_filters.FilterSet):
    """Filters whose bucket and producer type fields become, on a page, lists of the collection's own."""

    def __init__(self, *args: Any, collection: Collection | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if collection:
            lists = {
                "bucket": collection.buckets.values_list("slug", "name"),
                "type": collection.producer_types.values_list("name", "name"),
            }
            for name in lists.keys() & self.filters.keys():
                self.filters[name].extra["widget"] = forms.Select(choices=[("", _("Any")), *lists[name]])


class RequestFilters(WithinCollection):
    q = SiteSearch(via="site__")
    bucket = django_filters.CharFilter("bucket__slug", label=_("Bucket"))
    current = yes_or_no(_("State"), _("Current"), _("Stopped"), field_name="stopped_at", lookup_expr="isnull")


class CrawlFilters(WithinCollection):
    bucket = django_filters.CharFilter("bucket__slug", label=_("Bucket"))
    day = django_filters.DateFilter("started_at", "date", label=_("Day"), widget=forms.DateInput({"type": "date"}))


class EntryFilters(django_filters.FilterSet):
    q = SiteSearch(via="request__site__")
    state = state_filter(CrawlEntry.State.choices)
    reason = django_filters.ChoiceFilter(label=_("Why not"), choices=Reason.choices, empty_label=_("Any"))


class SiteChoiceFilters(WithinCollection):
    """Filters for choosing sites to put into a bucket or a window."""

    q = SiteSearch()
    type = django_filters.CharFilter("producer__type__name", label=_("Producer type"))
    high_priority = yes_or_no(_("Priority"), _("High"), _("Normal"))
    bucket = django_filters.CharFilter(label=_("In the bucket"), method="in_bucket")

    def in_bucket(self, sites: QuerySet, name: str, slug: str) -> QuerySet:
        return sites.filter(Exists(open_requests().filter(site=OuterRef("pk"), bucket__slug=slug)))


class WindowSiteFilters(SiteChoiceFilters):
    chosen = yes_or_no(_("In the window"), _("Yes"), _("No"))


class AlertFilters(django_filters.FilterSet):
    kind = django_filters.ChoiceFilter(label=_("Kind"), choices=Alert.Kind.choices, empty_label=_("Any"))
    current = yes_or_no(_("State"), _("Open"), _("Ended"), field_name="cleared_at", lookup_expr="isnull")
