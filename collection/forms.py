from typing import Any

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from collection.models import ApiToken, Collection, Field, ProducerType
from collection.nominations import MAX_NAME, Proposal
from collection.seeds import clean_seed
from collection.setups import TEMPLATES
from collection.values import MAX_TEXT


class AccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["first_name", "email", "username"]
        labels = {"first_name": _("Your name"), "username": _("User name")}
        help_texts = {"username": _("You sign in with this.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].widget.attrs.pop("autofocus", None)
        self.fields["password1"].help_text = _("At least 10 characters, and not a common password.")
        self.fields["password2"].help_text = ""


class TokenForm(forms.ModelForm):
    class Meta:
        model = ApiToken
        fields = ["name"]


class CollectionForm(forms.ModelForm):
    class Meta:
        model = Collection
        fields = ["title", "description", "policy"]
        widgets = {"description": forms.Textarea({"rows": 4}), "policy": forms.RadioSelect}


class NewCollectionForm(CollectionForm):
    template = forms.ChoiceField(label=_("Template"), choices=TEMPLATES, initial="blank", widget=forms.RadioSelect)
    field_order = ["title", "slug", "description", "template", "policy"]

    class Meta(CollectionForm.Meta):
        fields = [*CollectionForm.Meta.fields, "slug"]
        help_texts = {"slug": _("For web addresses, and fixed from now on. Leave it empty to have one made.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["slug"].required = False

    def clean_slug(self) -> str:
        slug = self.cleaned_data["slug"] or slugify(self.cleaned_data.get("title", ""))[:60]
        if not slug and "title" in self.cleaned_data:
            raise forms.ValidationError(_("No short name can be made from this title. Enter one."))
        return slug


class NominationForm(forms.Form):
    """Has the fields of the chosen producer type too."""

    url = forms.CharField(label=_("Address of the site"), help_text=_("For example: https://example.org/"))
    name = forms.CharField(
        label=_("Producer"), max_length=MAX_NAME, required=False, help_text=_("The person or body that makes the site.")
    )
    producer_type = forms.ModelChoiceField(
        ProducerType.objects.none(), label=_("Producer type"), required=False, empty_label=_("Not known")
    )
    reason = forms.CharField(
        label=_("Why collect it?"), max_length=5000, required=False, widget=forms.Textarea({"rows": 3})
    )

    def __init__(self, collection: Collection, data: Any = None, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        types = collection.producer_types.all()
        self.fields["producer_type"].queryset = types  # type: ignore[attr-defined]
        chosen = (data or initial or {}).get("producer_type")
        kind = next((kind for kind in types if str(kind.pk) == chosen), None)
        self.has_types = bool(types)
        self._own = {f"field_{field.key}": field for field in (kind.fields.all() if kind else [])}
        self.fields |= {name: _input_for(field) for name, field in self._own.items()}

    def own_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._own]

    def clean_url(self) -> str:
        return clean_seed(self.cleaned_data["url"])

    def clean(self) -> None:
        for name, field in self._own.items():
            if field.most > 1 and len(self.cleaned_data.get(name, [])) > field.most:
                self.add_error(name, _("Choose at most %(most)d.") % {"most": field.most})

    def proposal(self) -> Proposal:
        data = self.cleaned_data
        given = ((field, data[name]) for name, field in self._own.items() if data[name])
        values = {field: list(value) if field.most > 1 else [value] for field, value in given}
        return Proposal(data["url"], data["name"], data["producer_type"], values, data["reason"])


def _input_for(field: Field) -> forms.Field:
    common: dict[str, Any] = {"label": field.label, "required": False}
    if field.vocabulary and field.most > 1:
        return forms.ModelMultipleChoiceField(field.vocabulary.terms, widget=forms.CheckboxSelectMultiple, **common)
    if field.vocabulary:
        return forms.ModelChoiceField(field.vocabulary.terms, empty_label=_("Not known"), **common)
    if field.kind == Field.Kind.YES_NO:
        return forms.ChoiceField(choices=[("", _("Not known")), ("Yes", _("Yes")), ("No", _("No"))], **common)
    return forms.CharField(max_length=MAX_TEXT, **common)


class SeedListForm(forms.Form):
    file = forms.FileField(label=_("List of sites"), help_text=_("A CSV file with a column headed URL."))
    approve = forms.BooleanField(label=_("Approve these sites at once"), required=False)
