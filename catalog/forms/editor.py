"""The record editor, its form for many records at once, and what they suggest while a cataloguer types."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.translation import gettext_lazy as _

from catalog.models import Record
from catalog.models.records import MAX_TITLE
from catalog.records import languages
from catalog.records.edits import Edit, marks_of
from catalog.records.headings import KINDS, ROLES, SCHEMES, Detail, Name, Subject, parts_of, typed, with_uri
from collection.models import Collection
from core.web.fields import MarksField

HEADING_HELP = _(
    "Put two hyphens between a heading's parts, as in “Elections--place: Alaska”. A part is a topic unless it begins "
    "with “place:”, “period:”, “form:”, “person:” or “organisation:”."
)
_ROLES = {"": _("No role"), **{role: role.capitalize() for role in ROLES}}
RECORDS_READ = 1000
MAX_OFFERED = 300


class Cell(NamedTuple):
    """One input in each row of a repeatable field."""

    suffix: str
    label: Any
    choices: Mapping[str, Any] | None = None


_URI = Cell("_uri", _("Authority URI"))


class Rows(forms.Widget):
    """A widget whose value is a list of rows. There is always a spare one, so that it works without JavaScript."""

    template_name = "catalog/rows.html"
    use_fieldset = True

    def __init__(self, *cells: Cell) -> None:
        super().__init__()
        self.cells = cells

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[tuple[str, ...]]:
        columns = (data.getlist(name + cell.suffix) for cell in self.cells)
        typed_in = [index for index, cell in enumerate(self.cells) if cell.choices is None]
        return [row for row in zip_longest(*columns, fillvalue="") if any(row[index].strip() for index in typed_in)]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        rows = [
            [
                # An imported record may use a role or a scheme that the pick list lacks.
                (cell, text, cell.choices and {**cell.choices, text: cell.choices.get(text, text)}.items())
                for cell, text in zip(self.cells, row, strict=True)
            ]
            for row in [*(value or []), [""] * len(self.cells)]
        ]
        return render_to_string(self.template_name, {"name": name, "rows": rows})


def _rows(label: Any, *cells: Cell, help_text: Any = "") -> forms.Field:
    return forms.Field(label=label, required=False, widget=Rows(*cells), help_text=help_text)


def _language_choices(*more: str) -> list[tuple[str, Any]]:
    known = dict(languages.choices())
    return [("", _("Not known")), *(known | {code: languages.name_of(code) for code in more if code}).items()]


class RecordForm(forms.Form):
    title = forms.CharField(label=_("Title"))
    alternative_title = forms.CharField(
        label=_("Alternative title"), required=False, widget=forms.Textarea({"rows": 2})
    )
    names = _rows(
        _("Names"),
        Cell("", _("Name")),
        Cell("_kind", _("Kind"), KINDS),
        Cell("_role", _("Role"), _ROLES),
        _URI,
        help_text=_(
            "The record is listed under the first name here. Write a person's family name first. "
            "An authority URI is optional: it is the address of the name in an authority file, such as id.loc.gov."
        ),
    )
    abstract = forms.CharField(label=_("Abstract"), required=False, widget=forms.Textarea({"rows": 5}))
    prefers_page = forms.BooleanField(label=_("Take the abstract from the page's own description"), required=False)
    subjects = _rows(
        _("Subjects"), Cell("", _("Heading")), Cell("_scheme", _("Scheme"), SCHEMES), _URI, help_text=HEADING_HELP
    )
    language = forms.ChoiceField(label=_("Language"), required=False)
    publisher = forms.CharField(
        label=_("Publisher"), required=False, widget=forms.TextInput({"list": "pick-publisher"})
    )
    places = _rows(_("Geographic coverage"), Cell("", _("Place")))
    date = forms.CharField(label=_("Date"), required=False, help_text=_("Of the site itself, and not of its captures."))
    rights = forms.CharField(
        label=_("Rights"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("A statement for readers. It does not change who can see the site."),
    )
    collector = forms.CharField(label=_("Collector"), required=False)
    identifiers = _rows(
        _("Local identifiers"), Cell("", _("Identifier")), help_text=_("Such as a call number or an accession number.")
    )
    notes = _rows(_("Notes"), Cell("", _("Note")), help_text=_("Readers see them on the record."))
    finding_aid = forms.CharField(
        label=_("Finding aid"),
        required=False,
        widget=forms.TextInput({"inputmode": "url"}),
        help_text=_("The web address of a finding aid that covers this site, or its producer's papers."),
    )
    details = _rows(
        _("Other fields"),
        Cell("_label", _("Label")),
        Cell("", _("Text")),
        help_text=_("A label, such as Funder, and its text."),
    )
    automatic = forms.MultipleChoiceField(choices=[(name, name) for name in Record.DESCRIPTIVE], required=False)
    seen = MarksField()

    def __init__(self, data: QueryDict | None, record: Record) -> None:
        initial = {name: getattr(record, name) for name in (*Record.DESCRIPTIVE, "prefers_page")} | {
            "names": [(entry["name"], entry["kind"], entry["role"], entry.get("uri", "")) for entry in record.names],
            "subjects": [(typed(subject), subject["scheme"], subject.get("uri", "")) for subject in record.subjects],
            "places": [(place,) for place in record.places],
            "identifiers": [(text,) for text in record.identifiers],
            "notes": [(text,) for text in record.notes],
            "details": [(detail["label"], detail["text"]) for detail in record.details],
            "seen": marks_of(record),
        }
        super().__init__(data, initial=initial)
        self._record = record
        self.fields["language"].choices = _language_choices(record.language)  # type: ignore[attr-defined]
        self.fields["title"].required = not data or "title" not in data.getlist("automatic")

    def clean_names(self) -> list[Name]:
        rows = self.cleaned_data["names"]
        return [
            with_uri(Name(name=name, kind=kind if kind in KINDS else "", role=role), uri)
            for name, kind, role, uri in rows
        ]

    def clean_subjects(self) -> list[Subject]:
        # A part may itself hold two hyphens, so a heading that was left alone is not read again.
        held = {typed(subject): subject["parts"] for subject in self._record.subjects}
        rows = self.cleaned_data["subjects"]
        return [
            with_uri(Subject(parts=held.get(heading) or parts_of(heading), scheme=scheme), uri)
            for heading, scheme, uri in rows
        ]

    def clean_places(self) -> list[str]:
        return [place for (place,) in self.cleaned_data["places"]]

    def clean_identifiers(self) -> list[str]:
        return [text for (text,) in self.cleaned_data["identifiers"]]

    def clean_notes(self) -> list[str]:
        return [text for (text,) in self.cleaned_data["notes"]]

    def clean_details(self) -> list[Detail]:
        return [Detail(label=label, text=text) for label, text in self.cleaned_data["details"]]

    def edit(self) -> Edit:
        given = self.cleaned_data
        sent = (name for name in Record.DESCRIPTIVE if name in self.data and name not in given["automatic"])
        return Edit({name: given[name] for name in sent}, given["automatic"], given["prefers_page"])


class BulkForm(forms.Form):
    """One change to many records."""

    change = forms.ChoiceField(
        label=_("Change"),
        choices=[
            ("add subjects", _("Add a subject")),
            ("remove subjects", _("Remove a subject")),
            ("add names", _("Add a name")),
            ("remove names", _("Remove a name")),
            ("add places", _("Add a place")),
            ("remove places", _("Remove a place")),
            ("add notes", _("Add a note")),
            ("remove notes", _("Remove a note")),
            ("set language", _("Set the language")),
            ("set publisher", _("Set the publisher")),
            ("set abstract", _("Set the abstract")),
            ("set rights", _("Set the rights")),
            ("set finding_aid", _("Set the finding aid's address")),
            ("clear language", _("Clear the language")),
            ("clear publisher", _("Clear the publisher")),
            ("clear abstract", _("Clear the abstract")),
            ("clear rights", _("Clear the rights")),
            ("clear finding_aid", _("Clear the finding aid's address")),
            ("automatic", _("Make a field automatic again")),
        ],
    )
    text = forms.CharField(label=_("Text"), required=False)
    scheme = forms.ChoiceField(label=_("Scheme"), choices=SCHEMES, required=False)
    kind = forms.ChoiceField(label=_("Kind"), choices=KINDS, required=False)
    role = forms.ChoiceField(label=_("Role"), choices=_ROLES, required=False)
    language = forms.ChoiceField(label=_("Language"), choices=_language_choices, required=False)
    field = forms.ChoiceField(
        label=_("Field"),
        choices=[(name, RecordForm.base_fields[name].label) for name in Record.DESCRIPTIVE],
        required=False,
        help_text=_("What cataloguers wrote in it is replaced. Each record's history keeps it."),
    )

    def clean(self) -> None:
        change = self.cleaned_data.get("change", "")
        if change.startswith(("add", "remove")) and not self.cleaned_data.get("text"):
            self.add_error("text", _("Write what to add or remove."))
        if change.startswith("set") and change != "set language" and not self.cleaned_data.get("text"):
            self.add_error("text", _("Write the new text."))
        if change == "set language" and not self.cleaned_data.get("language"):
            self.add_error("language", _("Choose a language."))
        if change == "automatic" and not self.cleaned_data.get("field"):
            self.add_error("field", _("Choose a field."))

    def order(self) -> tuple[str, str, Any]:
        """Return the field, what to do to it, and the value, as `edit_in_bulk` takes them."""
        given = self.cleaned_data
        how, _space, name = given["change"].partition(" ")
        if how == "clear":
            return name, "set", ""
        values: dict[str, Sequence[Any]] = {
            "subjects": [Subject(parts=parts_of(given["text"]), scheme=given["scheme"])],
            "names": [Name(name=given["text"], kind=given["kind"], role=given["role"])],
            "places": [given["text"]],
            "notes": [given["text"]],
            "language": given["language"],
        }
        return name or given["field"], how, values.get(name, given["text"])


class WithdrawalForm(forms.Form):
    reason = forms.CharField(
        label=_("Note for readers"),
        required=False,
        max_length=MAX_TITLE,
        help_text=_("Public: whoever follows a link to the record will read it."),
    )


def pick_lists(collection: Collection) -> dict[str, list[str]]:
    """Return suggestions by field, from recent records. What cataloguers chose goes before what patterns made."""
    records = Record.objects.filter(site__collection=collection)
    recent = records.order_by("-updated_at").values("pk")[:RECORDS_READ]
    fields = ("edited", "names", "subjects", "places", "publisher")
    used: dict[str, Counter[str]] = {name: Counter() for name in fields[1:]}
    for edited, names, subjects, places, publisher in Record.objects.filter(pk__in=recent).values_list(*fields):
        texts = [entry["name"] for entry in names], map(typed, subjects), places, filter(None, [publisher])
        for name, own in zip(used, texts, strict=True):
            used[name].update(dict.fromkeys(own, RECORDS_READ if name in edited else 1))
    return {name: sorted(text for text, _uses in counts.most_common(MAX_OFFERED)) for name, counts in used.items()}
