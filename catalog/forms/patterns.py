from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from catalog.forms.editor import HEADING_HELP
from catalog.records.pattern_rendering import MAX_PATTERN, PATTERNS
from core.web.fields import DayField
from core.web.merging_form import MergingForm


def _pattern(label: Any, rows: int, help_text: Any = "") -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "class": "pattern", "spellcheck": "false"})
    return forms.CharField(label=label, required=False, max_length=MAX_PATTERN, widget=widget, help_text=help_text)


class PatternsForm(MergingForm, forms.Form):
    alternative_title = _pattern(_("Alternative title"), 3, _("It is also the title when the page has no useful one."))
    abstract = _pattern(_("Abstract"), 4, _("With no pattern, the page's own description is used."))
    subjects = _pattern(_("Subjects, one per line"), 5, HEADING_HELP)
    publisher = _pattern(_("Publisher"), 1)
    places = _pattern(_("Geographic coverage, one per line"), 2)
    wordings = _pattern(
        _("Wordings"),
        10,
        _(
            "Your own styles. Begin each with its name and a colon, then give lines such as “Green = Green Party”. "
            "A * stands for any other term. A term with nothing after its = is left out."
        ),
    )
    sample = forms.CharField(
        label=_("Preview with"),
        required=False,
        max_length=2000,
        widget=forms.TextInput({"placeholder": _("A site's name or address")}),
    )

    def patterns(self) -> dict[str, str]:
        return {name: self.cleaned_data[name] for name in PATTERNS}

    def changes(self) -> dict[str, str]:
        return {name: text for name, text in self.patterns().items() if name in self.changed_data}


class KeyDateForm(MergingForm, forms.Form):
    key_date = DayField(
        label=_("Key date"),
        required=False,
        help_text=_(
            "For example, polling day. A record takes its title from the capture nearest this date, and {year} is its "
            "year. If you leave it empty, the newest capture is used."
        ),
    )
