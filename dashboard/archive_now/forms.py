from contextlib import suppress
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from dashboard.archive_now.batches import default_collection, general_policy, usable_by
from dashboard.archive_now.pasted import Pasted, read_addresses

_WAITS: dict[str, Any] = {
    Collection.Policy.OPT_OUT: _("its links stay closed until owners have had their days of notice"),
    Collection.Policy.OPT_IN: _("its links stay closed until owners agree"),
    Collection.Policy.LEGAL_DEPOSIT: _("its links open only in the reading room, unless owners agree"),
}


def _label(title: object, policy: str) -> str:
    return f"{title}: {_WAITS[policy]}" if policy in _WAITS else str(title)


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
        """`slug` names the collection that the person came from.

        If links do not work at once there, `warning` says so, and `instead` is one where they do: its slug and title.
        """
        super().__init__(data)
        field: Any = self.fields["collection"]
        field.queryset = usable_by(user).filter(closed_at=None)
        field.empty_label = None
        field.label_from_instance = lambda each: _label(each, each.policy)
        self.warning = ""
        self.instead: tuple[str, str] | None = None
        with suppress(ValidationError):
            default = default_collection(user)
            field.initial = field.queryset.filter(slug=slug).first() or default
            if not default:
                field.empty_label = _label(_("Archived pages (a new collection)"), general_policy())
            default = default or Collection(title=str(_("Archived pages")), policy=general_policy())
            offered = field.initial or default
            if offered.policy in _WAITS and not data:
                self.warning = _label(offered.title, offered.policy)
                self.instead = None if default.policy in _WAITS else (default.slug, default.title)
        if not field.queryset.exists():
            field.widget = forms.HiddenInput()

    def clean_addresses(self) -> Pasted:
        return read_addresses(self.cleaned_data["addresses"])
