"""What another archive's MODS record says: the part that fits our fields, and the rest."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from catalog.formats.mods_files import NAMESPACE
from catalog.formats.xml import Element, local_name
from catalog.models.records import MAX_ABSTRACT, MAX_ITEMS, MAX_TITLE, MAX_URI, Record
from catalog.records.headings import KINDS, Detail, Name, Subject, one_line, tidy_parts, web_uri, with_uri
from catalog.records.languages import code_for_name, code_for_tag, name_of

COVERAGE = "Geographic coverage"
ACTIVE = "Active site"
ARCHIVED = "Archived site"
FORMER = "Former address"
COLLECTOR = "Collector"
FINDING_AID = "Finding aid"
PRODUCER_TYPE = "producer type"  # the type of a note
PRODUCER_FIELD = "producer field"
VERSION = "version"  # the type of the recordInfoNote that catalog.formats.versions writes
LIVE_LABELS = ("active", "original", "live", "seed")  # how the label of a site's own address begins
PART_TAGS = {"topic": "topic", "place": "geographic", "period": "temporal", "form": "genre"}
NAME_TYPES = {"person": "personal", "organisation": "corporate", "name": ""}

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
_HREF = "{http://www.w3.org/1999/xlink}href"
_M = {"m": NAMESPACE}


class Claim(NamedTuple):
    """An element that one of our fields stands for, or one item of such a field."""

    field: str
    value: Any
    element: Element


def claims_in(mods: Element) -> list[Claim]:
    """Return the elements that our fields stand for. A field that holds one value takes the first."""
    claims: list[Claim] = []
    held: Counter[str] = Counter()
    for claim in _candidates(mods):
        if claim.value and held[claim.field] < (MAX_ITEMS if claim.field in Record.LISTS else 1):
            claims.append(claim)
            held[claim.field] += 1
    return claims


def values_in(mods: Element) -> dict[str, Any]:
    """Return the values that it gives for a record's descriptive fields."""
    values: dict[str, Any] = {}
    for field, value, _element in claims_in(mods):
        if field not in Record.LISTS:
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


def version_in(mods: Element) -> str:
    """Return the version that Gleanery gave it. A later recordInfo is that of a record which it had imported."""
    return mods.findtext(f"m:recordInfo[1]/m:recordInfoNote[@type='{VERSION}']", "", _M)


def change_date_in(mods: Element) -> str:
    return mods.findtext("m:recordInfo[1]/m:recordChangeDate", "", _M).strip()


def producer_type_in(mods: Element) -> str:
    return one_line(mods.findtext(f"m:note[@type='{PRODUCER_TYPE}']", "", _M))


def producer_fields_in(mods: Element) -> dict[str, str]:
    """Return the text of each of the producer type's fields, by its label."""
    return {
        note.get("displayLabel", ""): _text(note) for note in mods.iterfind(f"m:note[@type='{PRODUCER_FIELD}']", _M)
    }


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


def other_details(mods: Element, is_adopted: bool, repeating: Record | None = None) -> dict[str, list[str]]:
    """Return, by label, all the text that the record's own fields do not stand for.

    With `repeating`, also the notes, rights and the like that this record has taken from it, and still has.
    """
    claims = claims_in(mods) if is_adopted else []
    taken = {claim.element for claim in claims if not (repeating and _is_repeated(claim, repeating))}
    taken.update(mods.iterfind(f"m:recordInfo/m:recordInfoNote[@type='{VERSION}']", _M))
    details: dict[str, list[str]] = {}
    for top in mods.iterchildren("*"):
        label = _RELATIONS.get(top.get("type", "")) or LABELS.get(local_name(top), LABELS["extension"])
        for leaf in top.iter("*") if top not in taken else ():
            if leaf not in taken and (text := one_line(leaf.text or "")):
                details.setdefault(str(label), []).append(_detail(leaf, top, text))
    return details


def _is_repeated(claim: Claim, record: Record) -> bool:
    held = getattr(record, claim.field)
    return claim.field not in Record.MAIN and claim.value in (held if claim.field in Record.LISTS else [held])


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
            case "name" if element.get("displayLabel") == COLLECTOR:
                collector = _name(element)
                yield Claim("collector", collector and collector["name"], element)
            case "name":
                yield Claim("names", _name(element), element)
            case "abstract":
                yield Claim("abstract", _paragraphs(element), element)
            case "subject" if element.get("displayLabel") == COVERAGE and len(element) == 1:
                yield Claim("places", _line(element), element)
            case "subject":
                yield Claim("subjects", _subject(element), element)
            case "language":
                terms = _languages(element, code_for_tag) or _languages(element, code_for_name)
                yield from (Claim("language", code, term if terms[1:] else element) for term, code in terms)
            case "originInfo":
                yield from (Claim("publisher", _line(each), each) for each in element.iterfind("m:publisher", _M))
                yield from (Claim("date", _line(each), each) for each in element.iterfind("m:dateOther", _M))
            case "accessCondition" if element.get("type", "").replace(" ", "").lower() == "useandreproduction":
                yield Claim("rights", _paragraphs(element), element)
            case "identifier" if element.get("type") == "local" and element.get("invalid") != "yes":
                yield Claim("identifiers", _line(element), element)
            case "note" if not element.get("type"):
                yield _note(element)
            case "relatedItem" if element.get("displayLabel", "").casefold() == FINDING_AID.casefold():
                url = element.findtext("m:location/m:url", "", _M) or element.get(_HREF, "")
                yield Claim("finding_aid", _uri(url), element)


def _note(element: Element) -> Claim:
    text = _text(element)[:MAX_ABSTRACT].strip()
    label = one_line(element.get("displayLabel", ""))[:MAX_TITLE].strip()
    if label and text:
        return Claim("details", Detail(label=label, text=text), element)
    return Claim("notes", text, element)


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
    entry = Name(name=name[:MAX_TITLE].strip(), kind=kind if kind in KINDS else "", role=role)
    return with_uri(entry, _uri(element.get("valueURI", ""))) if name else None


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
    subject = Subject(parts=parts, scheme=one_line(element.get("authority", ""))[:MAX_TITLE])
    # The URI of one part among several does not stand for the heading.
    uri = element.get("valueURI") or (element[0].get("valueURI") if len(element) == 1 else "")
    return with_uri(subject, _uri(uri or "")) if parts else None


def _uri(text: str) -> str:
    uri = web_uri(text)
    return uri if len(uri) <= MAX_URI else ""


def _paragraphs(element: Element) -> str:
    return "".join(element.itertext()).strip()[:MAX_ABSTRACT]  # type: ignore[arg-type]


def _text(element: Element) -> str:
    return one_line("".join(element.itertext()))  # type: ignore[arg-type]


def _line(element: Element) -> str:
    return _text(element)[:MAX_TITLE].strip()
