from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from catalog.languages import name_of
from catalog.models import Record
from collection.filters import SiteSearch, choice_filter, search_words, state_filter
from collection.models import Collection

_GAPS = {"abstract": Q(abstract=""), "subjects": Q(subjects=[]), "language": Q(language=""), "names": Q(names=[])}
_WORK = {
    "untouched": (_("Not edited yet"), Q(edited=[])),
    "edited": (_("Edited"), ~Q(edited=[])),
    "incomplete": (_("Lacks anything"), Q(*_GAPS.values(), _connector=Q.OR)),
    "no-names": (_("Lacks a name"), _GAPS["names"]),
    "no-abstract": (_("Lacks an abstract"), _GAPS["abstract"]),
    "no-subjects": (_("Lacks subjects"), _GAPS["subjects"]),
    "no-language": (_("Lacks a language"), _GAPS["language"]),
    "uncaptured": (_("Not captured yet"), Q(first_captured=None)),
}


def gaps_in(record: Record) -> list[str]:
    return [name for name in _GAPS if not getattr(record, name)]


class _RecordSearch(SiteSearch):
    def filter(self, queryset: QuerySet, value: str) -> QuerySet:
        words = search_words(value or "")
        return queryset.filter(*(Q(keywords__contains=word) | Q(site__keywords__contains=word) for word in words))


class RecordFilters(django_filters.FilterSet):
    q = _RecordSearch(label=_("Words or address"))
    state = state_filter(Record.State.choices)
    work = choice_filter(_("Work"), [(key, label) for key, (label, _test) in _WORK.items()], method="by_work")
    type = django_filters.CharFilter("site__producer__type__slug")
    language = django_filters.CharFilter()

    def by_work(self, records: QuerySet[Record], name: str, value: str) -> QuerySet[Record]:
        return records.filter(_WORK[value][1])


class WorklistFilters(RecordFilters):
    type = choice_filter(_("Producer type"), field_name="site__producer__type__slug")
    language = choice_filter(_("Language"))

    def __init__(self, data: Any, collection: Collection) -> None:
        records = Record.objects.filter(site__collection=collection, site__merged_into=None)
        super().__init__(data, records.select_related("site__producer__type"))
        codes = records.exclude(language="").values_list("language", flat=True).distinct()
        self.filters["type"].extra["choices"] = list(collection.producer_types.values_list("slug", "name"))
        self.filters["language"].extra["choices"] = sorted(
            ((code, name_of(code)) for code in codes), key=lambda c: c[1]
        )
