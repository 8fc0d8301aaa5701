"""For the lists under Administration, and their API routes."""

import django_filters
from django.utils.translation import gettext_lazy as _

from collection.filters import choice_filter, state_filter
from preservation.models import Copy, FileEvent, Store, StoredFile


class CopyFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("file__name", "icontains", label=_("File name"))
    state = state_filter(Copy.State.choices)
    store = django_filters.ModelChoiceFilter(
        label=_("Store"), queryset=Store.objects.order_by("pk"), empty_label=_("Any")
    )
    kind = choice_filter(_("Kind"), StoredFile.Kind.choices, field_name="file__kind")


class EventFilters(django_filters.FilterSet):
    q = django_filters.CharFilter("name", "icontains", label=_("File name"))
    kind = choice_filter(_("Event"), FileEvent.Kind.choices)
    succeeded = choice_filter(_("Result"), [("True", _("Good")), ("False", _("Damage found"))])
