"""The MARC 21 fields of a site's record and of a collection's, after the Library of Congress's mapping from MODS."""

import re
import textwrap
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.utils import timezone

from catalog.formats.mods import as_given_out
from catalog.formats.mods_reader import ACTIVE, ARCHIVED, FINDING_AID, FORMER, archived_elsewhere
from catalog.formats.overview import Overview
from catalog.formats.xml import as_uri
from catalog.models import Record
from catalog.records.description import Description, url_of
from catalog.records.headings import ROLES, Name, Subject, is_maker, one_line, shown, web_uri
from collection.models import Collection

NOTE_BYTES = 9000  # of the 9,999 that a field can hold

_NAME_TAGS = {"personal": "00", "family": "00", "corporate": "10", "conference": "11"}
_SUBJECT_TAGS = {"topic": "650", "place": "651", "period": "648", "form": "655", "person": "600", "organisation": "610"}
_SUBDIVISIONS = {"place": "z", "period": "y", "form": "v"}
_THESAURI = {"lcsh": "0", "naf": "0", "lcshac": "1", "mesh": "2", "nal": "3", "": "4", "cash": "5", "rvm": "6"}
# URIs that name the thing itself go in $1, and those of authority records in $0.
_THING = re.compile(r"https?://(www\.)?(viaf\.org|orcid\.org|isni\.org|wikidata\.org|id\.loc\.gov/rwo)/")
_ARTICLES = {
    "eng": "the |an |a ",
    "fre": "les |le |la |une |un |l['’]",
    "spa": "los |las |el |la |una |un ",
    "ger": "der |die |das |eine |ein ",
    "ita": "gli |il |lo |la |le |i |una |uno |un['’ ]|l['’]",
    "por": "os |as |o |a |uma |um ",
    "dut": "het |de |een ",
}
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_CONTROLS = re.compile("[\x7f-\x9f]")
_ONLINE_TEXT = [
    ("336", "text", "txt", "rdacontent"),
    ("337", "computer", "c", "rdamedia"),
    ("338", "online resource", "cr", "rdacarrier"),
]


class Field(NamedTuple):
    tag: str
    data: str  # a control field's text, or another field's two indicators
    subfields: tuple[tuple[str, str], ...] = ()


class Entry(NamedTuple):
    """One bibliographic record."""

    leader: str
    fields: list[Field]
    url: str  # of its page


def site_entry(about: Description) -> Entry:
    """Describe a site as an integrating resource. Its punctuation is left out, as the leader says."""
    record = about.record
    stated = _YEAR.search(record.date)
    captured = about.days_captured[0][:4] if about.days_captured else ""
    year = stated[0] if stated else captured or "uuuu"
    date = record.date or (f"[not after {captured}]" if captured else "[date of publication not identified]")
    publisher = record.publisher or "[publisher not identified]"
    # Status, place and frequency are unknown; it is an updating web site, online, in one integrated entry.
    fixed = f"u{year}uuuuxx uu w o    |0    2"
    fields = [
        *_common(f"record-{record.pk}", record.updated_at, record.site.created_at, fixed, record.languages),
        *(_field("024", "8 ", a=text) for text in record.identifiers),
        *_dates_captured(about.days_captured),
        *_names_and_titles(record),
        _field("264", " 1", a="[Place of publication not identified]", b=publisher, c=date),
        _field("300", a="1 online resource"),
        *_notes(about),
        *map(_subject, record.subjects),
        *(_field("651", " 4", a=place) for place in record.places),
        *(_field("773", "0 ", t=each.title, w=_system_number(_number_of(each))) for each in about.collections),
        *_links(about),
    ]
    return Entry(f"00000nai a2200000{_level(about.is_public)}c 4500", _in_order(fields), about.identifier)


def collection_entry(collection: Collection, overview: Overview) -> Entry:
    """Describe the collection as an archival collection of mixed materials."""
    first, last = (day[:4] for day in overview.days)
    sites = f"{overview.sites} archived web site{'' if overview.sites == 1 else 's'}"
    fixed = f"i{first}{last}xx      o           "
    url = url_of(collection)
    fields = [
        *_common(_number_of(collection), collection.changed_at, collection.created_at, fixed, overview.languages),
        _field("245", "0" + _non_filing(collection.title, ""), a=collection.title),
        _field("264", " 0", c=overview.years),
        _field("300", a=f"1 online resource ({sites})"),
        *_note("500", collection.selection_policy, "Selection policy"),
        *_note("500", collection.sampling_statement, "Sampling"),
        _field("506", a=overview.access_condition),
        *_note("520", collection.description),
        _field("710", "2 ", a=settings.INSTITUTION, e="collector", _4="col"),
    ]
    if overview.is_public:
        fields.append(_field("856", "40", _3="Collection", u=url))
    return Entry(f"00000npcaa2200000{_level(overview.is_public)}c 4500", _in_order(fields), url)


def general_note(text: str) -> Field:
    return _field("500", a=text)


def _level(is_public: bool) -> str:
    return "7" if is_public else "5"  # minimal, or preliminary


def _field(tag: str, indicators: str = "  ", **texts: str) -> Field:
    """Make a field of those subfields that have text. A code that is a digit is written _0."""
    return _field_of(tag, indicators, [(code[-1], text) for code, text in texts.items()])


def _field_of(tag: str, indicators: str, subfields: list[tuple[str, str]]) -> Field:
    clean = ((code, _plain(text)) for code, text in subfields)
    return Field(tag, indicators, tuple((code, text) for code, text in clean if text))


def _plain(text: str) -> str:
    return one_line(_CONTROLS.sub(" ", text))


def _in_order(fields: list[Field]) -> list[Field]:
    filled = (field for field in fields if field.subfields or field.tag < "010")
    return sorted(filled, key=lambda field: field.tag)


def _common(number: str, changed: datetime, made: datetime, fixed: str, languages: list[str]) -> Iterator[Field]:
    """Yield what every record has. `fixed` is positions 06 to 34 of field 008."""
    agency = settings.MARC_CODE or settings.INSTITUTION
    yield Field("001", number)
    if settings.MARC_CODE:
        yield Field("003", _plain(settings.MARC_CODE))
    yield Field("005", f"{timezone.localtime(changed):%Y%m%d%H%M%S}.0")
    yield Field("006", "m     o  d        ")  # a computer file: online, a document
    yield Field("007", "cr |||||||||||")  # a remote electronic resource
    yield Field("008", f"{timezone.localtime(made):%y%m%d}{fixed}{languages[0] if languages else 'und'} d")
    yield _field("035", a=_system_number(number))
    yield _field("040", a=agency, b="eng", c=agency)
    yield _field_of("041", "  ", [("a", code) for code in languages])
    yield from (_field(tag, a=term, b=code, _2=source) for tag, term, code, source in _ONLINE_TEXT)
    yield _field("655", " 7", a="web site", _2="marcgt")


def _number_of(collection: Collection) -> str:
    return f"collection-{collection.slug}"


def _system_number(number: str) -> str:
    return f"({settings.MARC_CODE or urlsplit(settings.APP_URL).hostname}){number}"


def _dates_captured(days: list[str]) -> Iterator[Field]:
    dates = [("a", day.replace("-", "")) for day in dict.fromkeys(days)]
    yield _field_of("033", "20" if len(dates) > 1 else "00", dates)


def _names_and_titles(record: Record) -> Iterator[Field]:
    first = record.names[0] if record.names else None
    main = first if first and first["kind"] and is_maker(first) else None
    yield from (_name(entry, entry is main) for entry in record.names)
    if record.collector:
        yield _field("720", a=record.collector, e="collector", _4="col")
    title = _plain(record.title)
    yield _field("245", ("1" if main else "0") + _non_filing(title, record.language), a=title or record.site.url)
    if record.alternative_title != record.title:
        yield _field("246", "3 ", a=record.alternative_title)


def _name(entry: Name, is_main: bool) -> Field:
    kind, role = entry["kind"], entry["role"]
    term = next((term for term, code in ROLES.items() if code == role), role)
    subfields = [("a", entry["name"]), ("j" if kind == "conference" else "e", term), ("4", ROLES.get(term, ""))]
    tag = ("1" if is_main else "7") + _NAME_TAGS[kind] if kind else "720"
    return _field_of(tag, _name_order(kind, entry["name"]) + " ", [*subfields, _authority(entry)])


def _name_order(kind: str, name: str) -> str:
    if kind in ("personal", "person"):
        return "1" if "," in name else "0"  # surname first, or in direct order
    return {"family": "3", "corporate": "2", "organisation": "2", "conference": "2"}.get(kind, " ")


def _authority(heading: Name | Subject) -> tuple[str, str]:
    uri = heading.get("uri", "")
    return "1" if _THING.match(uri) else "0", uri


def _non_filing(title: str, language: str) -> str:
    """Return how many characters a catalogue should pass over in filing: a first article, with the marks around it."""
    articles = _ARTICLES.get(language if language not in ("", "und", "mul") else "eng")
    found = re.match(rf"\W*({articles})\W*(?=\w)", title, re.IGNORECASE) if articles else None
    return str(found.end()) if found and found.end() < 10 else "0"


def _notes(about: Description) -> Iterator[Field]:
    record = about.record
    site = record.site
    for text in record.notes:
        yield from _note("500", text)
    labelled = [("Producer type", site.producer.type.name)] if site.producer.type else []
    labelled += [(field.label, "; ".join(texts)) for field, texts in about.values.items()]
    labelled += [(detail["label"], detail["text"]) for detail in record.details]
    labelled += [] if about.active_url else [(FORMER, site.url)]
    for label, text in labelled:
        yield from _note("500", text, label)
    if about.is_restricted:
        yield _field("506", "1 ", a=about.access_condition)
    else:
        yield _field("506", "0 ", a="No restrictions on access")
    yield from _note("520", record.abstract)
    yield from _note("540", record.rights)
    if record.finding_aid:
        yield _field("555", a="Finding aid available online", u=record.finding_aid)
    if record.title == record.page_title:
        yield _field("588", a="Title from the archived home page")


def _note(tag: str, text: str, label: str = "") -> Iterator[Field]:
    """Yield a note, which runs on in further fields if it is too long for one."""
    text = f"{label}: {text}" if label and text else text
    is_long = len(text.encode(errors="replace")) > NOTE_BYTES
    width = NOTE_BYTES if text.isascii() else NOTE_BYTES // 4
    for part in textwrap.wrap(text, width, break_on_hyphens=False) if is_long else [text]:
        yield _field(tag, a=part)


def _subject(subject: Subject) -> Field:
    (kind, text), *rest = subject["parts"]
    if kind not in _SUBJECT_TAGS:  # a name of no stated kind, which can only be an uncontrolled term
        return _field_of("653", "  ", [("a", shown(subject)), _authority(subject)])
    thesaurus = _THESAURI.get(subject["scheme"].lower(), "7")
    subfields = [("a", text), *((_SUBDIVISIONS.get(part, "x"), words) for part, words in rest)]
    subfields += [("2", subject["scheme"] if thesaurus == "7" else ""), _authority(subject)]
    return _field_of(_SUBJECT_TAGS[kind], _name_order(kind, text) + thesaurus, subfields)


def _links(about: Description) -> Iterator[Field]:
    """Yield the archived site first, or else its record, since many catalogues show only the first link."""
    elsewhere = dict.fromkeys(archived_elsewhere(as_given_out(each, about)) for each in about.imports)
    links = [
        ("40", ARCHIVED, about.archived_url and as_uri(about.archived_url)),
        ("42", "Web Archive Record", about.identifier if about.is_public else ""),
        *(("41", "Copy in another archive", web_uri(url)) for url in elsewhere),
        ("41", ACTIVE, about.active_url and as_uri(about.active_url)),
        ("42", FINDING_AID, about.record.finding_aid),
    ]
    return (_field("856", indicators, _3=label, u=url) for indicators, label, url in links if url)
