"""The sites and the bucket that a caller chose."""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework import serializers

from collection.models import Bucket, Collection, Site

MOST_SITES = 10_000


def site_ids() -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=2**62), max_length=MOST_SITES)


def sites_of(collection: Collection, ids: list[int]) -> QuerySet[Site]:
    sites = collection.sites.filter(pk__in=ids)
    if unknown := set(ids).difference(sites.values_list("pk", flat=True)):
        raise ValidationError({"sites": _("The collection has no site %d.") % min(unknown)})
    return sites


def bucket_of(collection: Collection, slug: str) -> Bucket:
    if not (bucket := collection.buckets.filter(slug=slug).first()):
        raise ValidationError({"bucket": _("The collection has no such bucket.")})
    return bucket
