"""Reading a question from a query string, for the page and the API alike."""

import calendar
import re
from datetime import date
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from access.policy.decision import Viewer, listed, visible_collections
from catalog.fulltext.parser import MAX_WORDS, parse
from catalog.fulltext.question import Order, Question
from catalog.fulltext.syntax import Node
from catalog.models import Text
from catalog.operators import MAX_CHARACTERS
from collection.models import Collection, Site
from core.text import folded
from core.value_parsing import AmbiguousDateError, SpellingError, in_english_words, read_date, read_month
from core.web.query_forms import QueryForm

_YEARS = range(1900, 3000)


class Period(forms.CharField):
    """A day, or the first or last day of a month or year."""

    def __init__(self, label: Any, *, is_end: bool) -> None:
        super().__init__(label=label, required=False, max_length=40)
        self._is_end = is_end

    def clean(self, value: Any) -> date | None:
        text = in_english_words(super().clean(value))
        if not text:
            return None
        try:
            day = self._of_month(text) or date.fromisoformat(read_date(text))
        except AmbiguousDateError as error:
            raise ValidationError(_("This %(problem)s") % {"problem": error}) from None
        except (SpellingError, ValueError):
            day = date.min
        if day.year not in _YEARS:
            raise ValidationError(_("Give a year, a month or a day, such as 2026, March 2026 or 3 March 2026."))
        return day

    def _of_month(self, text: str) -> date | None:
        digits = re.fullmatch(r"(\d{4})年?", text)
        found = (int(digits[1]), 12 if self._is_end else 1) if digits else read_month(text)
        if not found:
            return None
        year, month = found
        return date(year, month, calendar.monthrange(year, month)[1] if self._is_end else 1)


class QuestionForm(QueryForm):
    q = forms.CharField(label=_("Words"), required=False, max_length=MAX_CHARACTERS)
    collection: forms.ModelChoiceField = forms.ModelChoiceField(
        None,
        label=_("Collection"),
        required=False,
        to_field_name="slug",
        empty_label=_("All collections"),
        error_messages={"invalid_choice": _("There is no such collection. Choose one from the list.")},
    )
    site = forms.CharField(label=_("Site"), required=False, max_length=MAX_CHARACTERS)  # an id, a name or an address
    since = Period(_("Captured since"), is_end=False)
    until = Period(_("Until"), is_end=True)
    kind = forms.ChoiceField(label=_("File type"), required=False, choices=[("", _("All types")), *Text.Kind.choices])
    sort = forms.ChoiceField(label=_("Order"), required=False, choices=Order.choices)

    def __init__(self, data: Any, viewer: Viewer) -> None:
        super().__init__(data, auto_id="%s")
        own = Collection.objects.filter(pk__in=viewer.staff_of)
        self.fields["collection"].queryset = (visible_collections(viewer) | own).only("slug", "title")  # type: ignore[attr-defined]
        self.fields["site"].widget.attrs["placeholder"] = _("Name or address")
        self.fields["since"].widget.attrs["placeholder"] = _("March 2026")
        self.known_sites = Site.objects.filter(listed(viewer) | Q(collection__in=viewer.staff_of))
        self.one_site: Site | None = None

    def clean_q(self) -> Node | None:
        return parse(self.cleaned_data["q"], self.known_sites)

    def clean_site(self) -> QuerySet[Site] | None:
        text = self.cleaned_data["site"]
        if not text:
            return None
        if re.fullmatch(r"[0-9]{1,18}", text):
            self.one_site = self.known_sites.filter(pk=int(text)).select_related("producer").first()
            if not self.one_site:
                raise ValidationError(_("No public site has this number. Try its name or its address."))
            return Site.objects.filter(pk=self.one_site.merged_into_id or self.one_site.home_id)
        words = re.sub(r"^(https?://)?(www\.)?", "", folded(text)).removesuffix("/").split()[:MAX_WORDS]
        return self.known_sites.filter(*(Q(keywords__contains=word) for word in words))

    def clean(self) -> None:
        since = self.cleaned_data.get("since")
        until = self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", _("This is before the first date."))

    @property
    def asks(self) -> bool:
        return any(self.data.get(name, "").strip() for name in ("q", "site", "since", "until", "kind"))

    def question(self) -> Question:
        given = self.cleaned_data
        filters = {name: given[name] for name in ("collection", "since", "until", "kind")}
        order = given["sort"] or (Order.BEST if given["q"] else Order.NEWEST)
        return Question(given["q"], sites=given["site"], order=order, **filters)
