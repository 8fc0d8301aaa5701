import django_filters

from acquisition.models import Capture
from collection.filters import SiteSearch, state_filter


class CaptureFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    state = state_filter(Capture.State.choices)
