"""A collection's set-up (producer types, fields, vocabularies) as plain data, and the templates that ship as TOML."""

import tomllib
from importlib.resources import files
from typing import Any

from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from collection.models import Collection, Field, Term

TEMPLATES = {
    "blank": _("Blank: no producer types or fields"),
    "election": _("Election: candidates by office, party and state; parties, groups, press and more"),
    "institutional": _("Institutional: a university's own departments, offices and student groups"),
}


def load_template(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))


def apply_setup(collection: Collection, setup: dict[str, Any]) -> None:
    vocabularies = {}
    for name, terms in setup.get("vocabularies", {}).items():
        vocabulary = vocabularies[name] = collection.vocabularies.create(name=name)
        spellings = ([term] if isinstance(term, str) else term for term in terms)
        Term.objects.bulk_create(Term(vocabulary=vocabulary, label=label, aliases=rest) for label, *rest in spellings)
    for position, described in enumerate(setup.get("producer_types", [])):
        details = {key: value for key, value in described.items() if key != "fields"}
        kind = collection.producer_types.create(slug=slugify(details["name"]), position=position, **details)
        for place, field in enumerate(described.get("fields", [])):
            if "vocabulary" in field:
                field = field | {"kind": Field.Kind.TERMS, "vocabulary": vocabularies[field["vocabulary"]]}
            kind.fields.create(key=slugify(field["label"]), position=place, **field)
