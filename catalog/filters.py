from typing import Any

import django_filters
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from catalog.models import Record, WaitingImport
from catalog.records.languages import name_of
from collection.filters import SiteSearch, choice_filter, search_words, state_filter
from collection.models import Collection

HAS_WAITING_IMPORT = Q(pk__in=WaitingImport.objects.values("record"))
_GAPS = {"abstract": Q(abstract=""), "subjects": Q(subjects=[]), "language": Q(language=""), "names": Q(names=[])}
_UNTOUCHED = Q(edited=[], amendments={})
_WORK = {
    "untouched": (_("Not edited yet"), _UNTOUCHED),
    "edited": (_("Edited"), ~_UNTOUCHED),
    "incomplete": (_("Lacks anything"), Q(*_GAPS.values(), _connector=Q.OR)),
    "no-names": (_("Lacks a name"), _GAPS["names"]),
    "no-abstract": (_("Lacks an abstract"), _GAPS["abstract"]),
    "no-subjects": (_("Lacks subjects"), _GAPS["subjects"]),
    "no-language": (_("Lacks a language"), _GAPS["language"]),
    "uncaptured": (_("Not captured yet"), Q(first_captured=None)),
    "imported": (_("An imported record waits"), HAS_WAITING_IMPORT),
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
    language = django_filters.CharFilter(method="by_language")

    def by_language(self, records: QuerySet[Record], name: str, value: str) -> QuerySet[Record]:
        among_others = Q(other_languages__contains=value) if len(value) == 3 else Q()
        return records.filter(Q(language=value) | among_others)

    def by_work(self, records: QuerySet[Record], name: str, value: str) -> QuerySet[Record]:
        return records.filter(_WORK[value][1])


class WorklistFilters(RecordFilters):
    type = choice_filter(_("Producer type"), field_name="site__producer__type__slug")
    language = choice_filter(_("Language"), method="by_language")

    def __init__(self, data: Any, collection: Collection) -> None:
        records = Record.objects.filter(site__collection=collection, site__merged_into=None)
        super().__init__(data, records.select_related("site__producer__type"))
        held = records.values_list("language", "other_languages").distinct()
        codes = {code for first, others in held for code in f"{first} {others}".split()}
        self.filters["type"].extra["choices"] = list(collection.producer_types.values_list("slug", "name"))
        self.filters["language"].extra["choices"] = [(code, name_of(code)) for code in sorted(codes, key=name_of)]
