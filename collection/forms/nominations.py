import hashlib
import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils.translation import gettext_lazy as _

from collection.forms.profiles import ProfileForm
from collection.forms.sites import bucket_field
from collection.forms.values import OwnFieldsMixin
from collection.models import Bucket, Collection, Contact, GuestNominator, Producer, ProducerType, PublicForm, Site
from collection.models.nominations import MAX_TEXT
from collection.nominations.proposals import MAX_NAME, Proposal
from collection.profiles.crawl_settings import usual_profile
from collection.schema.values import stored_values
from collection.sites.edits import key_of
from collection.sites.namesakes import named_like
from collection.sites.seed_keys import clean_seed, seed_key
from core.languages.catalogues import current
from core.text import printable
from core.web.ids import id_in
from core.web.merging_form import MergingForm

MAX_PRODUCERS_OFFERED = 6
NEW_PRODUCER = "new"


class SeedField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput({"inputmode": "url", "spellcheck": "false", "autocapitalize": "off"})
        options.setdefault("label", _("Address of the site"))
        super().__init__(widget=widget, **options)

    def clean(self, value: Any) -> str:
        text = super().clean(value)
        return clean_seed(text) if text else ""


class _Text(forms.CharField):
    """Optional, and without the control characters that pasted text may carry into a record."""

    def __init__(self, label: Any, max_length: int, **options: Any) -> None:
        super().__init__(label=label, max_length=max_length, required=False, **options)

    def to_python(self, value: Any) -> str:
        return printable(super().to_python(value) or "")


class _ProducerField(forms.ModelChoiceField):
    widget = forms.RadioSelect
    empty_values = (*forms.ModelChoiceField.empty_values, NEW_PRODUCER)


class _ProposalForm(forms.Form):
    url = SeedField(help_text=_("For example: https://example.org/"))
    name = _Text(_("Producer"), MAX_NAME, help_text=_("The person or organisation that makes the site."))
    producer_type = forms.ModelChoiceField(
        ProducerType.objects.none(), label=_("Producer type"), required=False, empty_label=_("Not known")
    )
    reason = _Text(_("Why collect it?"), MAX_TEXT, widget=forms.Textarea({"rows": 3}))

    def __init__(self, collection: Collection, data: Any = None, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        self.collection = collection
        self.types = self.fields["producer_type"].queryset = collection.producer_types.all()  # type: ignore[attr-defined]

    def proposal(self) -> Proposal:
        data = self.cleaned_data
        return Proposal(data["url"], data["name"], data["producer_type"], reason=data["reason"])


class PublicNominationForm(_ProposalForm):
    your_name = _Text(_("Your name"), 200, widget=forms.TextInput({"autocomplete": "name"}))
    your_email = forms.EmailField(
        label=_("Your e-mail address"),
        max_length=254,
        required=False,
        help_text=_("Used only to ask you about this site, and to tell you what we decide."),
        widget=forms.EmailInput({"autocomplete": "email"}),
    )

    def __init__(self, collection: Collection, data: Any = None, initial: Any = None) -> None:
        super().__init__(collection, data, initial)
        self.fields["name"].label = _("Whose site is it?")
        self.fields["name"].help_text = ""
        self.fields["producer_type"].label = _("Kind of site")
        if not self.types:
            self.fields["producer_type"].widget = forms.HiddenInput()

    def guest(self) -> GuestNominator:
        data = self.cleaned_data
        return GuestNominator(name=data["your_name"], email=data["your_email"], language=current())


class NominationForm(OwnFieldsMixin, _ProposalForm):
    """For staff. It has the chosen producer type's fields, and holds a profile form that starts from its default."""

    producer = _ProducerField(
        Producer.objects.none(),
        label=_("Is it one of these producers?"),
        required=False,
        help_text=_("If you choose none, the site goes to the listed producer whose name and details match."),
    )
    contact_name = _Text(_("Contact's name"), 200)
    contact_email = _Text(_("E-mail addresses"), 2000, help_text=_("Separate several with commas."))
    contact_phone = _Text(_("Phone"), 100)
    contact_post = _Text(_("Postal address"), 500, widget=forms.Textarea({"rows": 2}))
    contact_form = SeedField(label=_("Contact page"), max_length=500, required=False)

    def __init__(
        self, collection: Collection, data: Any = None, initial: Any = None, *, advanced: bool = False
    ) -> None:
        super().__init__(collection, data, initial)
        self._offer_producers()
        chosen = str(self["producer_type"].value())
        self.kind = next((kind for kind in self.types if chosen in (str(kind.pk), kind.slug)), None)
        self.initial["producer_type"] = self.kind and self.kind.pk
        self.add_own_fields(self.kind)
        self.fields["bucket"] = bucket_field(collection, self.kind)
        self.profile_form = ProfileForm(
            data, default=usual_profile(collection, self.kind), advanced=advanced, url=self.typed_url()
        )

    def typed_url(self) -> str | None:
        try:
            return clean_seed(self["url"].value() or "")
        except ValidationError:
            return None

    def contact_fields(self) -> list[forms.BoundField]:
        return [bound for bound in self if bound.name.startswith("contact_")]

    def has_contacts(self) -> bool:
        return any(bound.value() for bound in self.contact_fields())

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.profile_form.is_valid()])

    def clean_contact_email(self) -> list[str]:
        addresses = re.findall(r"[^\s,;]+", self.cleaned_data["contact_email"])
        for address in addresses:
            try:
                validate_email(address)
            except ValidationError:
                raise ValidationError(_("“%s” is not an e-mail address.") % address) from None
        return addresses

    def clean(self) -> None:
        data = self.cleaned_data
        producer, kind = data.get("producer"), data.get("producer_type")
        if producer and kind and producer.type != kind:
            message = _("%(name)s is listed under “%(type)s”. Choose that type, or another producer.")
            self.add_error("producer_type", message % {"name": producer, "type": producer.type or _("Not known")})
        elif producer:
            self._refuse_other_values(producer)
        if data.get("contact_name") and not any(bound.value() for bound in self.contact_fields()[1:]):
            self.add_error("contact_name", _("Give a way to reach this contact too."))

    def _refuse_other_values(self, producer: Producer) -> None:
        """Refuse values that differ from the producer's. A nomination replaces none, so they would be lost."""
        message = _(
            "%(name)s is listed with “%(value)s”. Leave this empty, and correct it on the producer's page or "
            "mention it in your reason. If this is someone else, choose a new producer."
        )
        stored = stored_values(producer)
        for field, typed in self.own_values().items():
            if typed and field in stored and set(typed) != set(stored[field]):
                value = "; ".join(map(str, stored[field]))
                self.add_error(key_of(field), message % {"name": producer, "value": value})

    def proposal(self) -> Proposal:
        data = self.cleaned_data
        proposal = super().proposal()
        proposal.values = {field: chosen for field, chosen in self.own_values().items() if chosen}
        proposal.profile = self.profile_form.profile()
        proposal.bucket = data["bucket"]
        proposal.producer = data["producer"]
        proposal.is_new_producer = self["producer"].data == NEW_PRODUCER
        ways = [(Contact.Kind.EMAIL, address) for address in data["contact_email"]]
        ways += [(kind, data[f"contact_{kind}"]) for kind in (Contact.Kind.PHONE, Contact.Kind.POST, Contact.Kind.FORM)]
        proposal.contacts = [
            Contact(kind=kind, address=address, name=data["contact_name"], source=str(_("Nomination")))
            for kind, address in ways
            if address
        ]
        return proposal

    def _offer_producers(self) -> None:
        """Offer producers with a name like the one typed, so that the new site can join a known producer."""
        known = self.collection.producers.filter(merged_into=None)
        self.fields["producer"].queryset = known  # type: ignore[attr-defined]
        asked = id_in(str(self["producer"].value()))
        chosen = list(known.filter(pk=asked)) if asked else []
        if chosen and "name" not in self.initial:
            self.initial.update(name=chosen[0].name, producer_type=chosen[0].type_id)
        typed = self.data.get("name") or self.initial.get("name") or ""
        self.similar_producers = list(dict.fromkeys([*chosen, *named_like(known, typed)[:MAX_PRODUCERS_OFFERED]]))
        choices = [(each.pk, f"{each} ({each.type})" if each.type else str(each)) for each in self.similar_producers]
        self.fields["producer"].widget.choices = [*choices, (NEW_PRODUCER, _("No, it is a new producer"))]


class AdjustmentForm(forms.Form):
    """What a nomination asks for, to be changed before it is approved."""

    url = SeedField()
    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, site: Site, data: Any = None) -> None:
        self.version = hashlib.sha256(repr((site.url, site.profile, site.bucket_id)).encode()).hexdigest()
        super().__init__(data, initial={"url": site.url, "bucket": site.bucket_id})
        kind = site.producer.type
        self.fields["bucket"] = bucket_field(site.collection, kind)
        self.profile_form = ProfileForm(
            data, profile=site.profile, default=usual_profile(site.collection, kind), url=site.url
        )

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.profile_form.is_valid()])

    def clean(self) -> None:
        if self.cleaned_data.get("seen") != self.version:
            raise ValidationError(
                _("Someone changed this nomination while you had it open. Compare it with yours, then save again.")
            )

    def chosen(self) -> tuple[str, Any, Bucket | None]:
        return self.cleaned_data["url"], self.profile_form.profile(), self.cleaned_data["bucket"]


class MergeForm(forms.Form):
    """Which site to keep: one of those offered, or any other by its address."""

    kept = forms.ModelChoiceField(
        Site.objects.none(), label=_("Site to keep"), required=False, widget=forms.RadioSelect
    )
    other = SeedField(label=_("Or another site of this collection, by its address"), required=False)

    def __init__(self, collection: Collection, offered: list[Site], data: Any = None) -> None:
        super().__init__(data, initial={"kept": offered[0].pk if offered else None})
        self.collection = collection
        self.offered = offered
        self.fields["kept"].queryset = collection.sites.all()  # type: ignore[attr-defined]
        self.fields["kept"].widget.choices = [
            (site.pk, f"{site} ({site.url}), {site.get_state_display().lower()}") for site in offered
        ]
        if not offered:
            self.fields["other"].label = _("Address of the site to keep")
            self.fields["other"].required = True

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("other"):
            data["kept"] = self.collection.sites.filter(seeds__key=seed_key(data["other"])).first()
        if not data.get("kept") and not self.errors:
            self.add_error("other", _("No site of this collection has this address."))


class AnswerForm(forms.Form):
    answer = forms.CharField(label=_("Your answer"), max_length=MAX_TEXT, widget=forms.Textarea({"rows": 4}))


class PublicFormSettings(MergingForm, forms.ModelForm):
    class Meta:
        model = PublicForm
        fields = ["is_on", "introduction", "most_an_hour", "most_a_day"]
        widgets = {"introduction": forms.Textarea({"rows": 4})}
