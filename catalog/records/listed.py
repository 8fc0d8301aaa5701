"""A record's fields, from the Dublin Core that a list gave for its site."""

from collections.abc import Iterable
from typing import Any

from catalog.models.records import MAX_ABSTRACT, MAX_ITEMS, MAX_TITLE
from catalog.records.headings import Detail, Name, Subject, parts_of
from catalog.records.languages import code_for_name, code_for_tag
from collection.models import ListedDetails
from collection.models.descriptions import OWN_FIELD, Elements

_LINES = ("publisher", "date", "collector")
_PARAGRAPHS = {"abstract": "description", "rights": "rights"}
_DETAILS = ("type", "format", "source", "relation")


def elements_of(site_ids: Iterable[int]) -> dict[int, Elements]:
    """Return the elements of those of a batch of sites that a list has described."""
    return dict(ListedDetails.objects.filter(site__in=site_ids).values_list("site", "elements"))


def fields_from(elements: Elements) -> dict[str, Any]:
    """Return the descriptive fields for which the elements give a value."""
    titles = elements.get("title", [])
    subjects = [parts_of(heading) for heading in elements.get("subject", [])]
    subjects += [[["period", period]] for period in elements.get("period", [])]
    fields: dict[str, Any] = {
        "title": "".join(titles[:1]),
        "alternative_title": "; ".join([*elements.get("alternative", []), *titles[1:]])[:MAX_TITLE],
        "names": [
            Name(name=name, kind="", role=role)
            for role in ("creator", "contributor")
            for name in elements.get(role, [])
        ],
        "subjects": [Subject(parts=parts, scheme="") for parts in subjects if parts],
        "language": "".join(languages_of(elements)[:1]),
        "places": elements.get("coverage"),
        "identifiers": elements.get("identifier"),
        "details": _details(elements)[:MAX_ITEMS],
    }
    fields |= {name: "; ".join(elements.get(name, []))[:MAX_TITLE] for name in _LINES}
    fields |= {name: "\n\n".join(elements.get(key, []))[:MAX_ABSTRACT] for name, key in _PARAGRAPHS.items()}
    return {name: value for name, value in fields.items() if value}


def languages_of(elements: Elements) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_code_of, elements.get("language", [])))))


def _code_of(text: str) -> str:
    return code_for_name(text) or code_for_tag(text) or code_for_name(text.partition("(")[0].strip())


def _details(elements: Elements) -> list[Detail]:
    """Return what no other field holds, which includes a language that has no code."""
    labelled = {"Language": [text for text in elements.get("language", []) if not _code_of(text)]}
    labelled |= {key.capitalize(): elements.get(key, []) for key in _DETAILS}
    details = [Detail(label=label, text=text) for label, texts in labelled.items() for text in texts]
    own = sorted(key for key in elements if key.startswith(OWN_FIELD))
    return details + [Detail(label=key.removeprefix(OWN_FIELD), text=text) for key in own for text in elements[key]]
