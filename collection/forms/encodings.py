"""Asking which encoding a file is in."""

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from collection.encodings import ENCODINGS, sample_lines


class EncodingField(forms.ChoiceField):
    """Offers each encoding that can read `content`, with lines of the file as it reads them."""

    widget = forms.RadioSelect

    def __init__(self, content: bytes) -> None:
        choices = [(encoding, _label(encoding, lines)) for encoding, lines in sample_lines(content).items()]
        super().__init__(label=_("Encoding"), help_text=_("Choose the one that shows the text right."), choices=choices)


def _label(encoding: str, lines: list[str]) -> str:
    sample = format_html_join(mark_safe("<br>"), "<bdi>{}</bdi>", ((line,) for line in lines))
    return format_html("<span><strong>{}</strong> ({})<br>{}</span>", ENCODINGS[encoding], encoding, sample)
