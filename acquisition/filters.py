import django_filters
from django.utils.translation import gettext_lazy as _

from acquisition.models import Capture
from collection.filters import SiteSearch, state_filter


class CaptureFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    state = state_filter(Capture.State.choices)
    is_test = django_filters.TypedChoiceFilter(
        label=_("Kind"),
        choices=[("", _("Any")), ("false", _("Not tests")), ("true", _("Tests"))],
        coerce=lambda chosen: chosen == "true",
    )
    withheld = django_filters.TypedChoiceFilter(
        label=_("Withheld"),
        choices=[("", _("Any")), ("true", _("Yes")), ("false", _("No"))],
        coerce=lambda chosen: chosen == "true",
    )


class MonitorFilters(django_filters.FilterSet):
    q = SiteSearch(via="site__")
    host = django_filters.CharFilter(label=_("Host"), max_length=300)
    state = state_filter([choice for choice in Capture.State.choices if choice[0] in Capture.UNDER_WAY])
