"""What another archive's MODS record says: the part that fits our fields, and the rest."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from catalog.formats.mods_files import NAMESPACE
from catalog.formats.xml import Element, local_name
from catalog.models.records import MAX_ABSTRACT, MAX_ITEMS, MAX_TITLE
from catalog.records.headings import KINDS, Name, Subject, one_line, tidy_parts
from catalog.records.languages import code_for_name, code_for_tag, name_of

COVERAGE = "Geographic coverage"
ACTIVE = "Active site"
ARCHIVED = "Archived site"
FORMER = "Former address"
LIVE_LABELS = ("active", "original", "live", "seed")  # how the label of a site's own address begins
PART_TAGS = {"topic": "topic", "place": "geographic", "period": "temporal", "form": "genre"}
NAME_TYPES = {"person": "personal", "organisation": "corporate", "name": ""}
LISTS = ("names", "subjects", "places", "identifiers", "details")

# Every element that MODS allows at the top, with what we call it.
LABELS = {
    "abstract": _("Abstract"),
    "accessCondition": _("Access condition"),
    "classification": _("Classification"),
    "extension": _("Other details"),
    "genre": _("Genre"),
    "identifier": _("Identifier"),
    "language": _("Language"),
    "location": _("Location"),
    "name": _("Name"),
    "note": _("Note"),
    "originInfo": _("Origin"),
    "part": _("Part"),
    "physicalDescription": _("Form"),
    "recordInfo": _("About the record"),
    "relatedItem": _("Related item"),
    "subject": _("Subject"),
    "tableOfContents": _("Contents"),
    "targetAudience": _("Audience"),
    "titleInfo": _("Title"),
    "typeOfResource": _("Type of resource"),
}
_RELATIONS = {"host": _("Part of"), "constituent": _("Includes")}
_PART_KINDS = {tag: kind for kind, tag in PART_TAGS.items()} | {"occupation": "topic"}
_REPLAYED = re.compile(r"/(?:\d{4,14}(?:[a-z]{2}_)?|\*)/(https?://.+|www\..+)")
_YEAR = re.compile(r"(?<!\d)(199\d|20\d\d)(\d{4}|\d{10})?(?!\d)")  # alone, or as in 20141104
_DATED = (  # where a record may give its year, the surest first
    "(m:originInfo/m:dateCaptured)[last()]/text()",
    "m:originInfo/m:dateIssued/text() | m:originInfo/m:dateCreated/text()",
    "m:subject/m:temporal/text()",
    "m:subject/@displayLabel | m:subject/m:topic/text()",
    "m:relatedItem[@type='host']/m:titleInfo/m:title/text() | m:titleInfo/m:title/text()",
)
_M = {"m": NAMESPACE}


class Claim(NamedTuple):
    """An element that one of our fields stands for, or one item of such a field."""

    field: str
    value: Any
    element: Element


def claims_in(mods: Element) -> list[Claim]:
    """Return the elements that our fields stand for. A field that holds one value takes the first."""
    claims: list[Claim] = []
    for claim in _candidates(mods):
        held = sum(other.field == claim.field for other in claims)
        if claim.value and held < (MAX_ITEMS if claim.field in LISTS else 1):
            claims.append(claim)
    return claims


def values_in(mods: Element) -> dict[str, Any]:
    """Return the values that it gives for a record's descriptive fields."""
    values: dict[str, Any] = {}
    for field, value, _element in claims_in(mods):
        if field not in LISTS:
            values[field] = value
        elif value not in values.setdefault(field, []):
            values[field].append(value)
    return values


def addresses_in(mods: Element) -> list[str]:
    """Return the addresses of the site that it describes, from the most reliable element that has any."""
    urls = [(url.get("displayLabel", "").casefold(), _text(url)) for url in mods.iterfind("m:location/m:url", _M)]
    uris = mods.findall("m:identifier[@type='uri']", _M)
    candidates = (
        [url for label, url in urls if label.startswith(LIVE_LABELS)],
        [_text(uri) for uri in uris if uri.get("displayLabel") == FORMER],
        map(_text, mods.iterfind("m:relatedItem[@type='constituent']/m:identifier[@type='uri']", _M)),
        [replayed[1] for _label, url in urls if (replayed := _REPLAYED.search(url))],
        [url for label, url in urls if not label][:1],
        [_text(uri) for uri in uris if uri.get("invalid") != "yes" and _text(uri).startswith(("http", "www."))][:1],
    )
    found = (list(filter(None, addresses)) for addresses in candidates)
    return next(filter(None, found), [])


def identifier_in(mods: Element) -> str:
    """Return the identifier that the other archive gave it."""
    found = (*mods.iterfind("m:recordInfo/m:recordIdentifier", _M), *mods.iterfind("m:identifier", _M))
    return next((_line(element) for element in found if element.get("invalid") != "yes" and _text(element)), "")


def source_in(mods: Element) -> str:
    """Return the name of the archive that made it, if it gives one."""
    sources = (each.get("source", "") for each in mods.iterfind("m:recordInfo/m:recordIdentifier", _M))
    return next(filter(None, sources), "") or one_line(mods.findtext("m:recordInfo/m:recordContentSource", "", _M))


def year_in(mods: Element) -> str:
    """Return the year of the site that it describes, or "" if it names none."""
    for path in _DATED:
        texts: Any = mods.xpath(path, namespaces=_M)
        if found := _YEAR.search(" ".join(texts)):
            return found[1]
    return ""


def languages_in(mods: Element) -> list[str]:
    codes = [claim.value for claim in _candidates(mods) if claim.field == "language"]
    return list(dict.fromkeys(codes))


def archived_elsewhere(mods: Element) -> str:
    urls = (_text(url) for url in mods.iterfind(f"m:location/m:url[@displayLabel='{ARCHIVED}']", _M))
    return next((url for url in urls if url.startswith(("http://", "https://"))), "")


def other_details(mods: Element, is_adopted: bool) -> dict[str, list[str]]:
    """Return, by label, all the text that the record's own fields do not stand for."""
    taken = {claim.element for claim in claims_in(mods)} if is_adopted else set()
    details: dict[str, list[str]] = {}
    for top in mods.iterchildren("*"):
        label = _RELATIONS.get(top.get("type", "")) or LABELS.get(local_name(top), LABELS["extension"])
        for leaf in top.iter("*") if top not in taken else ():
            if leaf not in taken and (text := one_line(leaf.text or "")):
                details.setdefault(str(label), []).append(_detail(leaf, top, text))
    return details


def _detail(leaf: Element, top: Element, text: str) -> str:
    name = local_name(leaf)
    if name == "languageTerm":
        text, name = name_of(text), local_name(next(leaf.iterancestors()))
    is_plain = name in (local_name(top), "title", "namePart", "url", "text")
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name.removesuffix("Term")).lower()
    kind = leaf.get("type") if name == "identifier" else None
    label = leaf.get("displayLabel") or kind or ("" if is_plain else f"{spaced} {leaf.get('point', '')}".strip())
    return f"{label[:1].upper()}{label[1:]}: {text}" if label else text


def _candidates(mods: Element) -> Iterator[Claim]:
    for element in mods.iterfind("m:*", _M):
        match local_name(element):
            case "titleInfo" if element.get("type") in (None, "alternative"):
                yield Claim("alternative_title" if element.get("type") else "title", _title(element), element)
            case "name":
                yield Claim("names", _name(element), element)
            case "abstract":
                yield Claim("abstract", "".join(element.itertext()).strip()[:MAX_ABSTRACT], element)  # type: ignore[arg-type]
            case "subject" if element.get("displayLabel") == COVERAGE and len(element) == 1:
                yield Claim("places", _line(element), element)
            case "subject":
                yield Claim("subjects", _subject(element), element)
            case "language":
                terms = _languages(element, code_for_tag) or _languages(element, code_for_name)
                yield from (Claim("language", code, term if terms[1:] else element) for term, code in terms)
            case "originInfo":
                yield from (Claim("publisher", _line(each), each) for each in element.iterfind("m:publisher", _M))


def _languages(element: Element, code_for: Callable[[str], str]) -> list[tuple[Element, str]]:
    return [(term, code) for term in element.iterfind("m:languageTerm", _M) if (code := code_for(_text(term)))]


def _title(info: Element) -> str:
    article, title, subtitle, number, part = (
        one_line(" ".join(map(_text, info.iterfind(f"m:{name}", _M))))
        for name in ("nonSort", "title", "subTitle", "partNumber", "partName")
    )
    title = f"{article}{title}" if article.endswith(("'", "’", "-")) else f"{article} {title}".strip()
    return ". ".join(filter(None, (": ".join(filter(None, (title, subtitle))), number, part)))[:MAX_TITLE].strip()


def _name(element: Element) -> Name | None:
    parts = sorted(element.iterfind("m:namePart", _M), key=lambda part: part.get("type") != "family")
    separator = ". " if element.get("type") == "corporate" else ", "
    name = separator.join(filter(None, map(_text, parts))) or one_line(element.findtext("m:displayForm", "", _M))
    term = element.find("m:role/m:roleTerm", _M)
    role = "" if term is None else _line(term)
    kind = element.get("type", "")
    return Name(name=name[:MAX_TITLE].strip(), kind=kind if kind in KINDS else "", role=role) if name else None


def _subject(element: Element) -> Subject | None:
    """Return the subject, or None if it has a part that a heading cannot show, such as coordinates."""
    parts = []
    for child in element.iterchildren("*"):
        tag = local_name(child)
        if tag in _PART_KINDS:
            parts.append([_PART_KINDS[tag], _line(child)])
        elif tag == "name" and (name := _name(child)):
            parts.append([next((k for k, kind in NAME_TYPES.items() if kind == name["kind"]), "name"), name["name"]])
        elif tag == "titleInfo":
            parts.append(["topic", _title(child)])
        elif tag == "hierarchicalGeographic":
            parts += [["place", _line(place)] for place in child.iterchildren("*")]
        else:
            return None
    parts = tidy_parts(parts)
    return Subject(parts=parts, scheme=one_line(element.get("authority", ""))[:MAX_TITLE]) if parts else None


def _text(element: Element) -> str:
    return one_line("".join(element.itertext()))  # type: ignore[arg-type]


def _line(element: Element) -> str:
    return _text(element)[:MAX_TITLE].strip()
