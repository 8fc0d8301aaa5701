"""The sites that a caller chose."""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework import serializers

from collection.models import Collection, Site
from core.api.serializers import ids

MOST_SITES = 10_000


def site_ids() -> serializers.ListField:
    return ids(MOST_SITES)


def sites_of(collection: Collection, chosen: list[int]) -> QuerySet[Site]:
    sites = collection.sites.filter(pk__in=chosen)
    if unknown := set(chosen).difference(sites.values_list("pk", flat=True)):
        raise ValidationError({"sites": _("The collection has no site %d.") % min(unknown)})
    return sites
