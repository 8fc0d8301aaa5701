"""Changes to many sites. What is left empty stays as it is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from collection.forms.profiles import ENGINES
from collection.forms.sites import TagsField
from collection.models import Bucket, Collection, Producer, ProducerType, Site
from collection.profiles import SHORTCUTS
from collection.profiles.inherited import default_frequencies
from collection.sites import edits
from collection.sites.bulk import DEFAULT_BUCKET, Changes, collections_of

_KEEP = ("", _("Leave as it is"))
_MAX_COLLECTIONS_NAMED = 3


def _defaults_of(collections: Sequence[Collection]) -> str:
    """Return the default frequency, or that of each collection if they differ."""
    defaults = {collection: default_frequencies(collection) for collection in collections}
    if len(set(defaults.values())) == 1:
        return defaults[collections[0]]
    named = [_("%(frequency)s in %(collection)s") % {"frequency": v, "collection": k} for k, v in defaults.items()]
    return "; ".join(named[:_MAX_COLLECTIONS_NAMED]) + ("; …" if len(named) > _MAX_COLLECTIONS_NAMED else "")


class BulkForm(forms.Form):
    scope = forms.ChoiceField(
        label=_("What to capture"),
        required=False,
        choices=[_KEEP, *((name, shortcut.label) for name, shortcut in SHORTCUTS.items())],
    )
    engine = forms.ChoiceField(
        label=_("Engine"),
        required=False,
        choices=[_KEEP, *ENGINES],
        help_text=_("Each site keeps its other rules and limits. One that followed a default gets a copy of its own."),
    )
    bucket = forms.ChoiceField(label=_("Frequency"), required=False)
    add_tags = TagsField(_("Add tags"))
    remove_tags = TagsField(_("Remove tags"))
    priority = forms.ChoiceField(
        label=_("Priority"), required=False, choices=[_KEEP, ("high", _("High")), ("normal", _("Normal"))]
    )
    type = forms.ModelChoiceField(
        ProducerType.objects.none(),
        label=_("Producer type"),
        required=False,
        empty_label=_KEEP[1],
        help_text=_("A site with values in another type's fields keeps its type: change it on its own page."),
    )
    standing = forms.ChoiceField(
        label=_("Capturing"),
        required=False,
        choices=[_KEEP, ("deactivate", _("Deactivate the approved ones")), ("reactivate", _("Reactivate"))],
    )
    reason = forms.CharField(label=_("Reason for deactivating"), max_length=500, required=False)

    def __init__(self, sites: QuerySet[Site], data: Any = None) -> None:
        """Offer the frequencies that all of the sites' collections have, and types only if there is one collection."""
        super().__init__(data)
        self._sites = sites
        self.collections = collections_of(sites)
        buckets = list(Bucket.objects.filter(collection__in=self.collections).values_list("slug", "name"))
        counts = Counter(slug for slug, _name in buckets)
        shared = {slug: name for slug, name in buckets if counts[slug] == len(self.collections)}
        default = _("Default: %s") % _defaults_of(self.collections)
        if len(self.collections) == 1:
            self.fields["type"].queryset = self.collections[0].producer_types.all()  # type: ignore[attr-defined]
        else:
            del self.fields["type"]
        self.fields["bucket"].choices = [_KEEP, (DEFAULT_BUCKET, default), *shared.items()]  # type: ignore[attr-defined]
        # Other sites may come to match the filters while the form is filled in.
        self.mark = sha256(repr(sorted(sites.values_list("pk", flat=True))).encode()).hexdigest()[:16]

    def clean(self) -> None:
        if self.data.get("shown", self.mark) != self.mark:
            raise forms.ValidationError(
                _("Nothing is saved yet, because other sites match now. Check, and save again.")
            )

    def opened(self) -> list[Site]:
        """Return the sites that saving would make public."""
        producers = Producer.objects.filter(sites__in=self._sites.values("pk"))
        return edits.launched_by_type(edits.with_values(producers, False), self.cleaned_data.get("type"))

    def changes(self) -> Changes:
        kind = self.cleaned_data.get("type")
        return replace(Changes(**self.cleaned_data), type=kind.pk if kind else None)
