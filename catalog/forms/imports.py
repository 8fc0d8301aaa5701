from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from catalog.records.editions import ACTIONS
from collection.models import Collection
from core.encodings import ENCODINGS
from core.web.ids import MAX_ID


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class ImportForm(forms.Form):
    files = _FilesField(  # type: ignore[assignment]
        label=_("MODS files"),
        widget=_FilesInput({"accept": ".xml,.mods,text/xml,application/xml"}),
        help_text=_("Up to 100 files and 25 MB. Each may hold one record or many."),
    )
    type: forms.ModelChoiceField = forms.ModelChoiceField(
        None, label=_("Producer type of the new sites"), required=False, empty_label=_("As each record says, or none")
    )
    publish = forms.BooleanField(
        label=_("Change published records at once"),
        required=False,
        help_text=_("Otherwise what is meant for a published record waits for you to see and accept it."),
    )

    def __init__(self, collection: Collection, *args: Any) -> None:
        super().__init__(*args)
        self.fields["type"].queryset = collection.producer_types.all()  # type: ignore[attr-defined]


class SheetForm(forms.Form):
    file = forms.FileField(
        label=_("Changed spreadsheet"), widget=forms.FileInput({"accept": ".xlsx,.xls,.ods,.csv,.tsv,.txt"})
    )
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False, widget=forms.HiddenInput)

    def ask_for_encoding(self) -> None:
        self.fields["encoding"].widget = forms.Select(
            choices=[(code, f"{name} ({code})") for code, name in ENCODINGS.items()]
        )


class ImportStepForm(forms.Form):
    step = forms.ChoiceField(choices=[(name, name) for name in ACTIONS])
    id = forms.IntegerField(min_value=1, max_value=MAX_ID)
