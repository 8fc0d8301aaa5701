"""Reading a search's choices among its facets, for the page, the API and exports alike."""

from dataclasses import replace
from datetime import date
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from access.policy.decision import Viewer, visible_collections
from catalog.drill.facets import FIELD_PREFIX
from catalog.drill.path import NOT_STEPS
from catalog.fulltext.query import QuestionForm
from catalog.fulltext.question import Question
from collection.models import Field

FACETS = ("collection", "type", "site", "language", "kind")  # and those of the collections' own fields
MAX_VALUE = 500
_NOT_FILTERS = (*NOT_STEPS, "measure")
_ALIKE = 0.8  # as difflib measures it: a letter or two may differ


def facet_fields(viewer: Viewer) -> QuerySet[Field]:
    return _facet_fields(viewer).all()


@lru_cache(256)
def _facet_fields(viewer: Viewer) -> QuerySet[Field]:
    is_known = Q(producer_type__collection__in=visible_collections(viewer))
    is_own = Q(producer_type__collection__in=viewer.staff_of)
    return Field.objects.filter(is_known | is_own, is_facet=True).order_by("producer_type", "position", "pk")


class SearchForm(QuestionForm):
    type = forms.CharField(label=_("Kind of site"), required=False, max_length=MAX_VALUE)
    language = forms.CharField(label=_("Language"), required=False, max_length=3)
    year = forms.IntegerField(label=_("Year captured"), required=False, min_value=1900, max_value=2999)
    all = forms.CharField(required=False, max_length=MAX_VALUE)  # the facet that shows all its options
    split = forms.CharField(label=_("Split by"), required=False, max_length=MAX_VALUE)  # of the chart

    def __init__(self, data: Any, viewer: Viewer) -> None:
        super().__init__(data, viewer)
        self._field_labels: dict[str, str] = {}
        named = [name for name in data if name.startswith(FIELD_PREFIX)]
        self._strays = [name for name in data if name not in self.fields and _may_be_filter(name) and data[name]]
        if named or self._strays or data.get("split"):
            self._field_labels = {FIELD_PREFIX + field.key: field.label for field in facet_fields(viewer).reverse()}
        self._unknown = [name for name in named if name not in self._field_labels]
        for name in named:
            if name in self._field_labels:
                self.fields[name] = forms.CharField(
                    label=self._field_labels[name], required=False, max_length=MAX_VALUE
                )

    @property
    def chosen(self) -> list[forms.BoundField]:
        """Return the fields of the choices that have been made, apart from those that the page always offers."""
        names = ["type", *(name for name in self.fields if name.startswith(FIELD_PREFIX)), "language", "year"]
        return [self[name] for name in names if self.data.get(name, "").strip() or name in self.errors]

    @property
    def asks(self) -> bool:
        return super().asks or bool(self.chosen)

    @property
    def unused(self) -> list[str]:
        """Return a few of the parameters that mean nothing to a search, and are not known to be for tracking."""
        return [Truncator(name).chars(60) for name in self._strays[:5]]

    def clean_split(self) -> str:
        key = self.cleaned_data["split"]
        if key and key not in (*FACETS, *self._field_labels):
            raise forms.ValidationError(_no_such_facet(key))
        return key

    def clean(self) -> None:
        super().clean()
        if self._unknown:
            self.add_error(None, _no_such_facet(self._unknown[0]))
        else:
            self._refuse_misnamed_filter()

    def _refuse_misnamed_filter(self) -> None:
        """Refuse a parameter that is plainly meant as a filter, such as `party` for `by-party`."""
        spellings = {key.removeprefix(FIELD_PREFIX): key for key in self._field_labels}
        spellings |= {key: key for key in (*self._field_labels, *self.fields)}
        for name in self._strays:
            alike = get_close_matches(name.lower(), spellings, 1, _ALIKE)
            if alike:
                names = {"name": Truncator(name).chars(60), "meant": spellings[alike[0]]}
                self.add_error(None, _("There is no filter “%(name)s”. Did you mean “%(meant)s”?") % names)
                return

    def question(self) -> Question:
        choices = {field.name: self.cleaned_data[field.name] for field in self.chosen}
        question = replace(super().question(), choices=choices)
        if year := choices.pop("year", None):
            question.since = max(question.since or date.min, date(year, 1, 1))
            question.until = min(question.until or date.max, date(year, 12, 31))
        return question


def _may_be_filter(name: str) -> bool:
    return name not in _NOT_FILTERS and not name.startswith((FIELD_PREFIX, "utm_"))


def _no_such_facet(key: str) -> str:
    return _("There is no facet “%(key)s”.") % {"key": Truncator(key).chars(60)}
