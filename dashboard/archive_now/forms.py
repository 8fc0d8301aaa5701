from contextlib import suppress
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from dashboard.archive_now.batches import default_collection, usable_by
from dashboard.archive_now.pasted import Pasted, read_addresses


class ArchiveNowForm(forms.Form):
    addresses = forms.CharField(
        label=_("Addresses"),
        widget=forms.Textarea({"rows": 9, "autofocus": True, "spellcheck": "false"}),
        help_text=_("Paste one or many, or a text that has them in it."),
    )
    collection = forms.ModelChoiceField(
        Collection.objects.none(),
        label=_("Collection"),
        to_field_name="slug",
        required=False,
        help_text=_("New sites go here. A site that the archive has already stays where it is."),
    )

    def __init__(self, user: User, data: Any, slug: str) -> None:
        """`slug` names the collection that the person came from."""
        super().__init__(data)
        field: Any = self.fields["collection"]
        field.queryset = usable_by(user).filter(closed_at=None)
        field.empty_label = None
        with suppress(ValidationError):
            default = default_collection(user)
            field.initial = field.queryset.filter(slug=slug).first() or default
            if not default:
                field.empty_label = _("Archived pages (a new collection)")
        if not field.queryset.exists():
            field.widget = forms.HiddenInput()

    def clean_addresses(self) -> Pasted:
        return read_addresses(self.cleaned_data["addresses"])
