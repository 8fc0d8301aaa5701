"""A collection's set-up (producer types, fields, vocabularies) as plain data, and the templates that ship as TOML."""

import tomllib
from importlib.resources import files
from typing import Any

from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from collection.information import save_page
from collection.models import Collection, Field, InformationPage, Term
from collection.profiles import Profile

TEMPLATES = {
    "blank": _("Blank: no producer types or fields"),
    "election": _("Election: candidates by office, party and state; parties, groups, press and more"),
    "institutional": _("Institutional: a university's own departments, offices and student groups"),
}


def load_template(name: str) -> dict[str, Any]:
    return _read(name) | ({} if name == "blank" else _read("pages"))


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))


def apply_setup(collection: Collection, setup: dict[str, Any]) -> None:
    collection.selection_policy = setup.get("selection_policy", "")
    collection.save(update_fields=["selection_policy"])
    for page in setup.get("information_pages", []):
        save_page(InformationPage(collection=collection, is_public=False, **page))
    vocabularies = {}
    for name, terms in setup.get("vocabularies", {}).items():
        vocabulary = vocabularies[name] = collection.vocabularies.create(name=name)
        spellings = ([term] if isinstance(term, str) else term for term in terms)
        Term.objects.bulk_create(Term(vocabulary=vocabulary, label=label, aliases=rest) for label, *rest in spellings)
    for position, described in enumerate(setup.get("producer_types", [])):
        details = {key: value for key, value in described.items() if key != "fields"}
        if "default_profile" in details:
            details["default_profile"] = Profile(**details["default_profile"])
        kind = collection.producer_types.create(slug=slugify(details["name"]), position=position, **details)
        for field_position, field in enumerate(described.get("fields", [])):
            if "vocabulary" in field:
                field = field | {"kind": Field.Kind.TERMS, "vocabulary": vocabularies[field["vocabulary"]]}
            kind.fields.create(key=slugify(field["label"]), position=field_position, **field)
