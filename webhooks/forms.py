import django_filters
from django import forms
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from core.web.merging_form import MergingForm
from webhooks.models import MAX_URL, SUBSCRIBABLE, Delivery, EventType

FIELDS = ("name", "url", "events", "collection")


class WebhookForm(MergingForm, forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("What receives it, such as your catalogue."))
    url = forms.CharField(label=_("Address"), max_length=MAX_URL, help_text=_("Each event is posted here."))
    events = forms.MultipleChoiceField(
        label=_("Events"),
        choices=SUBSCRIBABLE,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": _("Choose at least one event.")},
    )
    collection = forms.ModelChoiceField(
        Collection.objects.all(), label=_("Collection"), required=False, empty_label=_("All collections")
    )


class DeliveryFilters(django_filters.FilterSet):
    event = django_filters.ChoiceFilter(label=_("Event"), choices=EventType.choices, empty_label=_("Any"))
    state = django_filters.ChoiceFilter(label=_("State"), choices=Delivery.State.choices, empty_label=_("Any"))
    message_id = django_filters.CharFilter(label=_("Message id"), max_length=40)
