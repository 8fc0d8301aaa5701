"""Forms for a site's seeds, contacts and password."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from collection.models import Contact, Seed
from collection.sites import credentials
from collection.sites.seed_keys import clean_seed
from core.optimistic_locking import ConflictError, marks_of
from core.web.fields import DayField, MarksField


class AddressForm(forms.Form):
    url = forms.CharField(label=_("Address"), help_text=_("For example: https://example.org/"))

    def clean_url(self) -> str:
        return clean_seed(self.cleaned_data["url"])


class NewSeedForm(AddressForm):
    moved = forms.BooleanField(label=_("The site has moved here: end its main seed"), required=False)
    starts_on = DayField(label=_("From"), required=False, help_text=_("Empty means at once."))
    ends_on = DayField(label=_("Until"), required=False, help_text=_("The first day on which it is left out."))

    def clean(self) -> None:
        if self.cleaned_data.get("moved") and self.cleaned_data.get("ends_on"):
            self.add_error("ends_on", _("Leave this empty when the site has moved."))


class RowForm(forms.ModelForm):
    """Edits one row, unless someone else has changed it since it was shown."""

    seen = MarksField()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["seen"] = marks_of(self.initial)

    def stored(self) -> Any:
        """The row as the database has it, held until the transaction ends."""
        row = type(self.instance)._default_manager.select_for_update().filter(pk=self.instance.pk).first()
        if not row:
            raise ValidationError(_("Someone else has just removed this."))
        values = {name: getattr(row, name) for name in self.fields if name != "seen"}
        marks = marks_of(values)
        if changed := [name for name in values if marks.get(name, "") != self.cleaned_data["seen"].get(name, "")]:
            message = _("Someone else has just changed this to: %s. Save again to replace it with yours.")
            messages = {name: message % (values[name] or _("none")) for name in changed}
            raise ConflictError(messages, {name: marks.get(name, "") for name in changed})
        return row


class SeedDatesForm(RowForm):
    starts_on = DayField(label=_("From"), required=False)
    ends_on = DayField(label=_("Until"), required=False, help_text=_("The first day on which it is left out."))

    class Meta:
        model = Seed
        fields = ["starts_on", "ends_on"]


class ContactForm(RowForm):
    class Meta:
        model = Contact
        fields = ["kind", "address", "name", "source", "works"]
        help_texts = {
            "source": _("Where you found it, such as the site's own contact page."),
            "works": _("Bounces and answers set this. Nothing is sent to a contact that does not work."),
        }


class PasswordForm(forms.Form):
    username = forms.CharField(
        label=_("User name"), max_length=credentials.MAX_LENGTH, widget=forms.TextInput({"autocomplete": "off"})
    )
    password = forms.CharField(
        label=_("Password"),
        max_length=credentials.MAX_LENGTH,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),  # or a browser offers the curator's own
    )
