"""Uploading a list, and correcting how it is read."""

from hashlib import sha256
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from collection.permissions import Ability
from collection.profiles import SHORTCUTS
from collection.profiles.inherited import default_frequencies, default_scopes
from collection.seedlists.columns import IGNORE, PARTS, RECORD_PARTS
from collection.seedlists.options import ADD, NO_TYPE, Options
from collection.seedlists.plan import Plan
from collection.seedlists.reader import MAX_BYTES
from collection.seedlists.value_mapping import Unknown
from core.text import printable
from core.web.fields import EncodingField

MAX_UNKNOWN = 100  # values offered for a decision at one time
_COLUMN, _VALUE, _WAS = "column ", "value ", "was "  # how the names of fields begin
_EMPTY = ";empty"


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("List of sites"),
        required=False,
        help_text=_("CSV, TSV, plain text, xlsx, xls or ods, with up to 250,000 rows."),
    )
    text = forms.CharField(
        label=_("Or paste it here"),
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 8, "spellcheck": "false"}),
        help_text=_("An address on each line, or cells copied from a spreadsheet. Above 10,000 rows, use a file."),
    )

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["file"]) == bool(self.cleaned_data["text"].strip()):
            self.add_error("file", _("Choose a file or paste a list, but not both."))

    def content_and_name(self) -> tuple[bytes, str]:
        if file := self.cleaned_data["file"]:
            return file.read(MAX_BYTES + 1), file.name
        return printable(self.cleaned_data["text"]).encode("utf-8-sig"), str(_("(pasted text)"))


class EncodingForm(forms.Form):
    def __init__(self, content: bytes) -> None:
        super().__init__()
        self.fields["encoding"] = EncodingField(content)


def options_from(data: QueryDict, can: set[Ability]) -> Options:
    """Return the options that a PreviewForm sent. Its fields depend on them, so they are read without a form."""
    options = Options(
        encoding=data.get("encoding", ""),
        sheets=data.getlist("sheets"),
        producer_type=data.get("producer_type", ""),
        frequency=data.get("frequency", ""),
        scope=data.get("scope", ""),
        add_terms="add_terms" in data and Ability.MANAGE in can,
        keep_spellings=Ability.MANAGE in can,
        add_fields="add_fields" in data,
        complete=Ability.CURATE in can,
        update="update" in data and Ability.CURATE in can,
        approve="approve" in data and Ability.DECIDE in can,
    )
    if data.get("header_row", "").isdecimal():
        options.header_row = int(str(data["header_row"])[:9])
    same_table = data.get("layout") == _layout(options)  # other sheets, or another header, bring other columns
    for name in data:
        value = str(data[name])
        if name.startswith(_COLUMN) and same_table and value != data.get(_WAS + name):
            options.columns[name.removeprefix(_COLUMN)] = value
        elif name.startswith(_VALUE) and value and (value != ADD or Ability.MANAGE in can):
            part, _space, text = name.removeprefix(_VALUE).partition(" ")
            options.meanings[part, text] = "" if value == _EMPTY else value
    return options


class PreviewForm(forms.Form):
    """Shows a plan's options. It is never bound: see `options_from`."""

    use_required_attribute = False

    sheets = forms.MultipleChoiceField(label=_("Sheets to read"), widget=forms.CheckboxSelectMultiple)
    header_row = forms.IntegerField(label=_("Row of the header"), min_value=0, help_text=_("0 if there is none."))
    producer_type = forms.ChoiceField(label=_("Producer type"))
    frequency = forms.ChoiceField(label=_("Frequency"))
    scope = forms.ChoiceField(label=_("What to capture"))
    add_terms = forms.BooleanField(label=_("Add every undecided term to its vocabulary"))
    add_fields = forms.BooleanField(
        label=_("Keep the columns that are left out, as new fields of the records"),
        help_text=_("The public reads them once a record is published."),
    )
    update = forms.BooleanField(
        label=_("Also update the sites and producers that already exist"),
        help_text=_("You see the changes first. An empty cell changes nothing."),
    )
    approve = forms.BooleanField(
        label=_("Approve the new sites at once"),
        help_text=_("When updating, this also approves listed sites in the queue."),
    )
    encoding = forms.CharField(widget=forms.HiddenInput)
    layout = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, plan: Plan, can: set[Ability]) -> None:
        options = plan.options
        mapping = plan.mapping
        ticked = mapping.sheets if len(mapping.sizes) > 1 else []
        layout = _layout(Options(sheets=ticked, header_row=options.header_row))
        super().__init__(initial=vars(options) | {"sheets": ticked, "layout": layout})
        self.plan, self.can = plan, can
        self.fields["header_row"].widget.attrs["placeholder"] = mapping.tables[0].header_row
        sheets = [
            (name, ngettext("%(name)s (%(size)d row)", "%(name)s (%(size)d rows)", size) % {"name": name, "size": size})
            for name, size in mapping.sizes.items()
        ]
        guess = _("As the columns suggest: %s") % mapping.producer_type if mapping.producer_type else _("None")
        kinds = [(kind.slug, kind.name) for kind in plan.meanings.schema.types]
        buckets = [(bucket.slug, bucket.name) for bucket in plan.meanings.frequencies.stored]
        choices: dict[str, Any] = {
            "sheets": sheets,
            "producer_type": [("", _("As the columns suggest") if options.producer_type else guess), *kinds],
            "frequency": [("", _("Default: %s") % default_frequencies(plan.collection)), *buckets],
            "scope": [
                ("", _("Default: %s") % default_scopes(plan.collection)),
                *((name, shortcut.label) for name, shortcut in SHORTCUTS.items()),
            ],
        }
        if mapping.producer_type or options.producer_type:
            choices["producer_type"].append((NO_TYPE, _("None")))
        for name, listed in choices.items():
            self.fields[name].choices = listed  # type: ignore[attr-defined]
        self.unknown = list(plan.meanings.unknown.values())
        has_terms = any(unknown.of_field for unknown in self.unknown)
        offered = {
            "sheets": len(sheets) > 1,
            "producer_type": bool(kinds),
            "add_terms": has_terms and Ability.MANAGE in can,
            "add_fields": options.add_fields or IGNORE in mapping.parts,
            "update": Ability.CURATE in can,
            "approve": Ability.DECIDE in can,
        }
        for name, is_offered in offered.items():
            if not is_offered:
                del self.fields[name]

    def columns(self) -> list[dict[str, Any]]:
        meanings = self.plan.meanings
        choices: list[Any] = [(IGNORE, _("Leave it out"))]
        if meanings.fields:
            choices.append((_("Fields"), [(part, meanings.label_of(part)) for part in meanings.fields]))
        choices.append((_("General details"), [(name, part.label) for name, part in PARTS.items()]))
        choices.append((_("The record"), [(name, part.label) for name, part in RECORD_PARTS.items()]))
        rows = []
        for column in self.plan.mapping.columns.values():
            if column.sample or column.headed:
                select = _select(_COLUMN + column.label, _("Read %s as") % column.label, choices, column.part)
                guess = "" if column.chosen else forms.HiddenInput().render(_WAS + _COLUMN + column.label, column.part)
                rows.append({"column": column, "select": select, "guess": guess})
        return rows

    def values(self) -> list[dict[str, Any]]:
        """Return a row for each unknown value that has been decided, and for as many more as fit."""
        decided = [unknown for unknown in self.unknown if self._decision(unknown)]
        others = [unknown for unknown in self.unknown if not self._decision(unknown)]
        shown = {id(unknown) for unknown in (*decided, *others[: min(MAX_UNKNOWN, 4 * MAX_UNKNOWN - len(decided))])}
        known: dict[object, list[Any]] = {}
        rows = []
        for unknown in (unknown for unknown in self.unknown if id(unknown) in shown):
            key = unknown.of_field or unknown.part
            if key not in known:
                known[key] = self.plan.meanings.choices_for(unknown)
            choices = [
                ("", _("Add it") if unknown.of_field and self.plan.options.add_terms else _("Reject these rows")),
                *([(ADD, _("Add it to the vocabulary"))] if unknown.of_field and Ability.MANAGE in self.can else []),
                (_EMPTY, _("Leave it empty")),
                (_("Read it as"), known[key]),
            ]
            name = f"{_VALUE}{unknown.part} {unknown.text}"
            label = _("What to do with %s") % unknown.text
            rows.append({"unknown": unknown, "select": _select(name, label, choices, self._decision(unknown))})
        return rows

    def _decision(self, unknown: Unknown) -> str:
        meaning = self.plan.options.meanings.get((unknown.part, unknown.text))
        return _EMPTY if meaning == "" else meaning or ""


def _layout(options: Options) -> str:
    return repr((options.sheets, options.header_row))


def _select(name: str, label: str, choices: list[Any], value: str) -> str:
    key = sha256(name.encode()).hexdigest()[:12]  # an id, by which it keeps the focus when the preview is renewed
    return forms.Select({"aria-label": label, "id": f"choice-{key}"}, choices).render(name, value)
