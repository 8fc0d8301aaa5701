"""Choosing how often one site is captured."""

from django import forms
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, ProducerType


def bucket_field(collection: Collection, kind: ProducerType | None) -> forms.ModelChoiceField:
    usual = (kind and kind.default_bucket) or collection.default_bucket
    empty = _("The usual: %s") % str(usual or _("Once")).lower()
    return forms.ModelChoiceField(collection.buckets.all(), label=_("Frequency"), required=False, empty_label=empty)
