"""Reading what is asked about changes from a query string, for the pages and the API alike."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from access.policy.decision import Viewer, listed, visible_collections
from access.replay.links import typed_url
from catalog.fulltext.query import Period
from catalog.fulltext.words import spaced, tidy
from collection.models import Collection, Site
from core.web.query_forms import QueryForm
from research.changes.lists import Order
from research.models import Change

MAX_PHRASE = 300
MAX_URL = 10_000
MAX_ID = 10**18


def known_collection(viewer: Viewer, slug: str) -> Collection:
    """Return a collection that the viewer may know of, or raise Http404."""
    own = Collection.objects.filter(pk__in=viewer.staff_of)
    return get_object_or_404(visible_collections(viewer) | own, slug=slug)


def known_site(viewer: Viewer, pk: int) -> Site:
    """Return a site that the viewer may know of, or the one into which it was merged. Raises Http404."""
    kept = Site.objects.filter(pk=pk).values_list("merged_into", flat=True).first()
    known = Site.objects.filter(listed(viewer) | Q(collection__in=viewer.staff_of))
    return get_object_or_404(known.select_related("producer", "collection"), pk=kept or pk)


class ListForm(QueryForm):
    since = Period(_("Since"), is_end=False)
    until = Period(_("Until"), is_end=True)
    kind = forms.ChoiceField(label=_("Pages"), required=False, choices=[("", _("All changes")), *Change.Kind.choices])
    order = forms.ChoiceField(label=_("Order"), required=False, choices=Order.choices)

    def __init__(self, data: Any) -> None:
        super().__init__(data, auto_id="%s")
        self.fields["since"].widget.attrs["placeholder"] = _("March 2026")

    def clean(self) -> None:
        since = self.cleaned_data.get("since")
        until = self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", _("This is before the first date."))


class PhraseForm(QueryForm):
    phrase = forms.CharField(label=_("Phrase"), max_length=MAX_PHRASE)

    def clean_phrase(self) -> str:
        words = spaced(tidy(self.cleaned_data["phrase"]))
        if not words.strip():
            raise ValidationError(_("Only letters and digits are looked for, and this has none."))
        return words


class PageForm(QueryForm):
    url = forms.CharField(label=_("Address of a page"), max_length=MAX_URL)
    site = forms.IntegerField(label=_("Site"), required=False, min_value=1, max_value=MAX_ID)

    def clean_url(self) -> str:
        return typed_url(self.cleaned_data["url"])


class ComparisonForm(PageForm):
    _MESSAGES = {"required": _("Choose two copies."), "invalid": _("Give a copy's time as 14 digits.")}

    old = forms.RegexField(r"^[0-9]{14}$", label=_("From"), error_messages=_MESSAGES)
    new = forms.RegexField(r"^[0-9]{14}$", label=_("To"), error_messages=_MESSAGES)
