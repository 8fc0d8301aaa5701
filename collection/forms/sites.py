"""Forms for sites and producers: their details, seeds, contacts and password."""

from dataclasses import replace
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from collection.forms.profiles import ProfileForm
from collection.forms.values import OwnFieldsMixin
from collection.models import Collection, Contact, Field, Producer, ProducerType, Seed, Site
from collection.models.producers import MAX_NAME
from collection.profiles.crawl_settings import usual_profile
from collection.profiles.inherited import default_frequency
from collection.schema.values import stored_values
from collection.sites import credentials, edits
from collection.sites.namesakes import named_like
from collection.sites.producers import FOUND
from collection.sites.seed_keys import clean_seed
from collection.sites.tags import clean_tags
from collection.timeline import Actor
from core.optimistic_locking import ConflictError, mark, marks_of
from core.web.fields import DayField, MarksField
from crawler.urls import MAX_SEED_LENGTH

MAX_PRODUCERS_OFFERED = 20


class TagsField(forms.CharField):
    def __init__(self, label: Any) -> None:
        super().__init__(label=label, required=False, max_length=10_000, help_text=_("Put commas between them."))

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return clean_tags([super().clean(value)])


class ProducerForm(OwnFieldsMixin, forms.Form):
    """`owner` is None for a new producer. `asked_type` shows another type's fields, while the form is filled in."""

    seen = MarksField()
    name = forms.CharField(label=_("Producer"), max_length=MAX_NAME, required=False)
    renamed_on = DayField(label=_("Renamed on"), required=False, help_text=_("Leave it empty for today."))
    correction = forms.BooleanField(label=_("This only corrects a mistake: do not keep the old name"), required=False)
    type = forms.ModelChoiceField(
        ProducerType.objects.none(), label=_("Producer type"), required=False, empty_label=_("Not known")
    )

    def __init__(
        self, collection: Collection, owner: Site | Producer | None, data: Any = None, asked_type: str | None = None
    ) -> None:
        self.owner = owner
        details = edits.details_of(owner) if owner else {}
        initial = {key: details.get(key) for key in edits.LABELS}
        super().__init__(data, initial=initial | {"seen": marks_of(details)})
        types = self.fields["type"].queryset = collection.producer_types.all()  # type: ignore[attr-defined]
        self.has_types = bool(types)
        self.has_name = bool(details.get("name"))
        self.fields["name"].required = not (owner and (isinstance(owner, Site) or owner.sites.exists()))
        asked = data.get("type", "") if data else asked_type
        kind = details.get("type") if asked is None else next((k for k in types if str(k.pk) == asked), None)
        values = stored_values(owner) if owner else {}
        self.dropped = [field.label for field in values if kind != field.producer_type]
        self.add_own_fields(kind, values)
        for name, field in list(self._own.items()):
            if field.about == Field.About.SITE and not isinstance(owner, Site):
                del self._own[name], self.fields[name]

    def changes_type(self) -> bool:
        """Return whether the author chose another type than the one that the form was shown with."""
        return mark(self.cleaned_data["type"]) != self.cleaned_data["seen"].get("type", "")

    def save(self, actor: Actor, **more: Any) -> None:
        assert self.owner
        data = self.cleaned_data
        details = {key: data[key] for key in edits.LABELS if key in data} | more
        options = {"seen": data["seen"], "renamed_on": data["renamed_on"], "keep_old_name": not data["correction"]}
        edits.edit(self.owner, details, self.own_values(), actor, **options)


class SiteForm(ProducerForm):
    high_priority = forms.BooleanField(label=_("High priority"), required=False)
    tags = TagsField(_("Tags"))
    notes = forms.CharField(
        label=_("Curatorial notes"),
        max_length=edits.MAX_NOTES,
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Only curators and acquisition specialists see these."),
    )

    def __init__(self, site: Site, data: Any = None, asked_type: str | None = None) -> None:
        super().__init__(site.collection, site, data, asked_type)


class ProducerMergeForm(forms.Form):
    """Which producer to keep, among those with a name like `query`."""

    kept = forms.ModelChoiceField(Producer.objects.none(), label=_("The producer to keep"), widget=forms.RadioSelect)

    def __init__(self, merged: Producer, query: str, data: Any = None) -> None:
        super().__init__(data)
        self.query = query
        others = merged.collection.producers.filter(merged_into=None).exclude(pk=merged.pk)
        alike = named_like(others, query).prefetch_related("sites", "field_values__term")
        self.offered = list(alike[:MAX_PRODUCERS_OFFERED])
        self.fields["kept"].queryset = others  # type: ignore[attr-defined]
        self.fields["kept"].widget.choices = [(each.pk, self._label(each)) for each in self.offered]

    @staticmethod
    def _label(producer: Producer) -> str:
        addresses = [site.short_url for site in producer.sites.all() if site.state in FOUND] or [str(_("no site yet"))]
        parts = [producer.name, producer.type, *producer.field_values.all(), *addresses]
        return " · ".join(str(part) for part in parts if part)


class CaptureForm(forms.Form):
    """How often a site is captured and, in `profile_form`, what of it."""

    seen = MarksField()

    def __init__(self, site: Site, data: Any = None) -> None:
        details = {"bucket": site.bucket, "profile": site.profile}
        super().__init__(data, initial=details | {"seen": marks_of(details)})
        self.site = site
        self.fields["bucket"] = bucket_field(site.collection, site.producer.type)
        usual = usual_profile(site.collection, site.producer.type)
        self.profile_form = ProfileForm(data, profile=site.profile, default=usual, url=site.url)

    def is_valid(self) -> bool:
        return super().is_valid() and self.profile_form.is_valid()

    def save(self, actor: Actor) -> None:
        profile = self.profile_form.profile()
        usual = usual_profile(self.site.collection, self.site.producer.type)
        steps = self.profile_form.start.steps
        if not profile and steps != usual.steps:  # this form does not show them, so "Default" must not remove them
            profile = replace(usual, steps=steps)
        details = {"bucket": self.cleaned_data["bucket"], "profile": profile}
        edits.edit(self.site, details, {}, actor, seen=self.cleaned_data["seen"])


class ReasonForm(forms.Form):
    reason = forms.CharField(label=_("Reason"), max_length=500, required=False)


def bucket_field(collection: Collection, kind: ProducerType | None) -> forms.ModelChoiceField:
    empty = _("Default: %s") % default_frequency(collection, kind)
    return forms.ModelChoiceField(collection.buckets.all(), label=_("Frequency"), required=False, empty_label=empty)


class AddressForm(forms.Form):
    url = forms.CharField(label=_("Address"), help_text=_("For example: https://example.org/"))

    def clean_url(self) -> str:
        return clean_seed(self.cleaned_data["url"])


class NewSeedForm(AddressForm):
    moved = forms.BooleanField(label=_("The site has moved here: end its main seed"), required=False)
    starts_on = DayField(label=_("From"), required=False, help_text=_("Leave it empty to start now."))
    ends_on = DayField(label=_("Until"), required=False, help_text=_("The first day on which it is not captured."))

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
        """Return the stored row, locked until the transaction ends. Raise ConflictError if it has changed."""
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
    ends_on = DayField(label=_("Until"), required=False, help_text=_("The first day on which it is not captured."))

    class Meta:
        model = Seed
        fields = ["starts_on", "ends_on"]


class ContactForm(RowForm):
    class Meta:
        model = Contact
        fields = ["kind", "address", "name", "source", "works"]
        help_texts = {
            "source": _("Where you found it, such as the site's own contact page."),
            "works": _("Bounces and replies update this. Nothing is sent to a contact that does not work."),
        }


class _SecretText(forms.Textarea):
    """Like a password's field, it is empty when a form is shown again."""

    def format_value(self, value: Any) -> None:
        return None


class PasswordForm(forms.Form):
    sign_in_page = forms.CharField(
        label=_("Sign-in page"),
        help_text=_(
            "The address of the page with the sign-in form. Leave it empty if the browser itself asks for the "
            "password in a small window (basic authentication)."
        ),
        max_length=MAX_SEED_LENGTH,
        required=False,
    )
    username = forms.CharField(
        label=_("User name"),
        max_length=credentials.MAX_LENGTH,
        required=False,
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    password = forms.CharField(
        label=_("Password"),
        max_length=credentials.MAX_LENGTH,
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),  # or a browser offers the curator's own
    )
    cookies = forms.CharField(
        label=_("Cookies"),
        help_text=_(
            "Sign in with your own browser, and paste its Cookie header, a cookies.txt file or an extension's JSON "
            "export. Other sites' cookies are dropped. Then close the window without signing out."
        ),
        required=False,
        widget=_SecretText({"rows": 4, "autocomplete": "off", "spellcheck": "false"}),
    )
