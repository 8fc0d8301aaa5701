"""Form fields that many forms share."""

import json
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from core.encodings import ENCODINGS, sample_lines
from core.optimistic_locking import Marks


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class MarksField(forms.Field):
    """The values that a form was shown with: see core.optimistic_locking. Name it `seen`."""

    widget = forms.HiddenInput

    def __init__(self) -> None:
        super().__init__(required=False)

    def prepare_value(self, value: Any) -> Any:
        return json.dumps(value) if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Marks:
        try:
            marks = json.loads(value or "{}")
        except (ValueError, RecursionError):
            marks = None
        return marks if isinstance(marks, dict) else {}


class EncodingField(forms.ChoiceField):
    """Offers each encoding that can read `content`, with lines of the file as it reads them."""

    widget = forms.RadioSelect

    def __init__(self, content: bytes) -> None:
        choices = [(encoding, _label(encoding, lines)) for encoding, lines in sample_lines(content).items()]
        super().__init__(
            label=_("Encoding"), help_text=_("Choose the one that shows the text correctly."), choices=choices
        )


def _label(encoding: str, lines: list[str]) -> str:
    sample = format_html_join(mark_safe("<br>"), "<bdi>{}</bdi>", ((line,) for line in lines))
    return format_html("<span><strong>{}</strong> ({})<br>{}</span>", ENCODINGS[encoding], encoding, sample)
