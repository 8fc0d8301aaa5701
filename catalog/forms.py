from django import forms
from django.utils.translation import gettext_lazy as _

from catalog import languages
from catalog.models import Record


class RecordForm(forms.ModelForm):
    language = forms.ChoiceField(
        label=_("Language"), required=False, choices=lambda: [("", _("Not known")), *languages.choices()]
    )

    class Meta:
        model = Record
        fields = ["title", "alternative_title", "abstract", "language"]
        widgets = {"abstract": forms.Textarea({"rows": 5})}

    def changes(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in self.changed_data}
