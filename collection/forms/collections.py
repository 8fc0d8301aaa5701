from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from collection.models import Collection
from collection.setups import TEMPLATES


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
