import django_filters

from catalog.models import Record
from collection.filters import SiteSearch, state_filter


class RecordFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    state = state_filter(Record.State.choices)
