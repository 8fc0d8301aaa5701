"""A collection as an EAD 2002 finding aid: a series for each producer type, and a file for each site.

It keeps to what ArchivesSpace's importer demands, since one fault there fails the whole import.
"""

import re
from collections.abc import Iterator

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from catalog.formats import xml
from catalog.formats.mods_reader import ACTIVE, FINDING_AID, FORMER
from catalog.formats.overview import Overview, overview_of
from catalog.formats.xml import Element, add, as_uri
from catalog.models import Record
from catalog.records.description import Description, each_description, exported_records, url_of
from catalog.records.headings import ROLES, Name, Subject, one_line, shown
from catalog.records.languages import name_of
from collection.models import Collection

NAMESPACE = "urn:isbn:1-931666-22-9"
SCHEMA = "http://www.loc.gov/ead/ead.xsd"
XLINK = "http://www.w3.org/1999/xlink"
MAX_TERM = 255  # what ArchivesSpace can hold of a name, subject, date or identifier
MAX_NOTE = 65_000

_NAME_TAGS = {"personal": "persname", "family": "famname", "corporate": "corpname", "conference": "corpname"}
_SUBJECT_TAGS = {"place": "geogname", "form": "genreform", "person": "persname", "organisation": "corpname"}
# ArchivesSpace measures text after escaping it twice, and with the tags of its paragraphs.
_GROWTH = {"&": 9, "<": 8, ">": 8, "\n": 50}


def collection_ead(collection: Collection, *, only_public: bool = False) -> Iterator[bytes]:
    records = exported_records(collection, only_public=only_public)
    overview = overview_of(collection, records)
    public = set(exported_records(collection, only_public=True).values_list("pk", flat=True))
    ead = xml.root(NAMESPACE, "ead", SCHEMA, xlink=XLINK)
    _write_header(ead, collection)
    archdesc = add(ead, "archdesc", level="collection", audience=_audience(overview.is_public))
    _write_collection(archdesc, collection, overview)
    start, end = xml.split_at(add(archdesc, "dsc"))
    yield start
    for kind in collection.producer_types.filter(pk__in=records.values("site__producer__type")):
        members = records.filter(site__producer__type=kind)
        is_public = not public.isdisjoint(members.values_list("pk", flat=True))
        series = _component("series", f"type-{kind.pk}", is_public)
        add(add(series, "did"), "unittitle", kind.name)
        _note(series, "scopecontent", kind.definition)
        opening, closing = xml.split_at(series)
        yield opening.partition(b"\n")[2]  # without the XML declaration
        yield from _files(members, public)
        yield closing
    yield from _files(records.exclude(site__producer__type__collection=collection), public)
    yield end


def _write_header(ead: Element, collection: Collection) -> None:
    header = add(ead, "eadheader", langencoding="iso639-2b", scriptencoding="iso15924", dateencoding="iso8601")
    url = url_of(collection)
    add(header, "eadid", collection.slug, url=_whole_or_none(url))
    about_file = add(header, "filedesc")
    add(add(about_file, "titlestmt"), "titleproper", collection.title)
    publication = add(about_file, "publicationstmt")
    add(publication, "publisher", settings.INSTITUTION)
    today = timezone.localdate().isoformat()
    add(publication, "date", today, normal=today)
    add(add(add(header, "profiledesc"), "langusage"), "language", "English", langcode="eng", scriptcode="Latn")


def _write_collection(archdesc: Element, collection: Collection, overview: Overview) -> None:
    did = add(archdesc, "did")
    add(did, "unittitle", collection.title)
    add(did, "unitid", collection.slug)
    _write_dates(did, overview.days, overview.years)
    add(add(did, "physdesc", altrender="whole"), "extent", f"{overview.sites} websites")
    _write_languages(did, overview.languages or ["und"])
    add(add(did, "repository"), "corpname", settings.INSTITUTION)
    collector = add(did, "origination", label="creator")
    add(collector, "corpname", _cut(settings.INSTITUTION, MAX_TERM), role="col", source="local")
    _link(did, "dao", url_of(collection), collection.title, audience=_audience(overview.is_public))
    _note(archdesc, "scopecontent", collection.description)
    _note(archdesc, "appraisal", collection.selection_policy, "Selection policy")
    _note(archdesc, "appraisal", collection.sampling_statement, "Sampling")
    _note(archdesc, "accessrestrict", overview.access_condition)
    _note(archdesc, "prefercite", f"{collection.title}, {settings.INSTITUTION}. {url_of(collection)}")
    add(add(archdesc, "controlaccess"), "genreform", "web site", source="marcgt")


def _files(records: QuerySet[Record], public: set[int]) -> Iterator[bytes]:
    return (xml.fragment(_file(about, about.record.pk in public)) for about in each_description(records))


def _file(about: Description, is_public: bool) -> Element:
    record = about.record
    component = _component("file", f"record-{record.pk}", is_public)
    did = add(component, "did")
    add(did, "unittitle", record.title if one_line(record.title) else record.site.url)
    for text in record.identifiers:
        add(did, "unitid", _cut(text, MAX_TERM), type="local")
    if about.days_captured:
        _write_dates(did, about.days_captured, "Captured " + " to ".join(dict.fromkeys(about.days_captured)))
    if one_line(record.date):
        add(did, "unitdate", _cut(record.date, MAX_TERM))
    for entry in record.names:
        _write_name(add(did, "origination", label="creator"), entry, is_public)
    if record.languages:
        _write_languages(did, record.languages)
    if about.archived_url:
        _link(did, "dao", as_uri(about.archived_url), record.title, audience=_audience(is_public))
    _write_notes(component, about)
    subjects = [*record.subjects, *(Subject(parts=[["place", place]], scheme="") for place in record.places)]
    if subjects:
        terms = add(component, "controlaccess")
        for subject in subjects:
            _write_subject(terms, subject, is_public)
    return component


def _component(level: str, name: str, is_public: bool) -> Element:
    component = xml.root(NAMESPACE, "c", xlink=XLINK)
    component.attrib.update({"id": name, "level": level, "audience": _audience(is_public)})
    return component


def _audience(is_public: bool) -> str:
    """Return the audience. ArchivesSpace publishes all that is not internal."""
    return "external" if is_public else "internal"


def _write_dates(did: Element, days: list[str], words: str) -> None:
    first, last = days
    if first == last:
        add(did, "unitdate", words, normal=first)
    else:
        add(did, "unitdate", words, normal=f"{first}/{last}", type="inclusive")


def _write_languages(did: Element, codes: list[str]) -> None:
    material = add(did, "langmaterial")
    for code in codes:
        language = add(material, "language", name_of(code), langcode=code)
        language.tail = None if code == codes[-1] else "; "


def _write_name(parent: Element, entry: Name, is_public: bool) -> None:
    uri = _whole_or_none(entry.get("uri", ""))
    source = "naf" if "//id.loc.gov/" in uri else "ingest" if uri else "local"
    role = entry["role"] if entry["role"] in ROLES.values() else ROLES.get(entry["role"], "")
    name = add(parent, _NAME_TAGS.get(entry["kind"], "name"), _cut(entry["name"], MAX_TERM), role=role)
    _identify(name, source, uri, is_public)


def _write_subject(parent: Element, subject: Subject, is_public: bool) -> None:
    term = add(parent, _SUBJECT_TAGS.get(subject["parts"][0][0], "subject"), _cut(shown(subject), MAX_TERM))
    source = re.sub("[^A-Za-z0-9.-]+", "_", subject["scheme"])[:MAX_TERM] or "local"
    _identify(term, source, _whole_or_none(subject.get("uri", "")), is_public)


def _identify(term: Element, source: str, uri: str, is_public: bool) -> None:
    term.attrib.update({"source": source, "audience": _audience(is_public)})
    if uri:
        term.set("authfilenumber", uri)


def _write_notes(component: Element, about: Description) -> None:
    record = about.record
    _note(component, "scopecontent", record.abstract)
    _note(component, "accessrestrict", about.access_condition if about.is_restricted else "No restrictions on access")
    _note(component, "userestrict", record.rights)
    for text in record.notes:
        _note(component, "odd", text)
    labelled = [
        ("Alternative title", "" if record.alternative_title == record.title else record.alternative_title),
        # ArchivesSpace passes over a name that is not said to be a person's, a family's or a body's.
        ("Name", "\n".join(entry["name"] for entry in record.names if not entry["kind"])),
        ("Publisher", record.publisher),
        ("Collector", record.collector),
        *((field.label, "; ".join(texts)) for field, texts in about.values.items()),
        *((detail["label"], detail["text"]) for detail in record.details),
        (FORMER, "" if about.active_url else record.site.url),
    ]
    for label, text in labelled:
        _note(component, "odd", text, label)
    links = [
        ("originalsloc", ACTIVE, about.active_url and as_uri(about.active_url)),
        ("otherfindaid", "Web Archive Record", about.identifier if about.is_public else ""),
        ("otherfindaid", FINDING_AID, record.finding_aid),
    ]
    for tag, label, url in links:
        if url:
            note = add(component, tag)
            add(note, "head", label)
            _link(add(note, "p"), "extref", url, label).text = url


def _note(parent: Element, tag: str, text: str, head: str = "") -> None:
    paragraphs = list(filter(None, map(one_line, _cut(text, MAX_NOTE).split("\n"))))
    if paragraphs:
        note = add(parent, tag)
        if head:
            add(note, "head", head)
        for paragraph in paragraphs:
            add(note, "p", paragraph)


def _link(parent: Element, tag: str, url: str, title: str, **more: str) -> Element:
    link = {"type": "simple", "href": url, "title": one_line(title) or url, "show": "new", "actuate": "onRequest"}
    return add(parent, tag, **{f"{{{XLINK}}}{name}": value for name, value in link.items()}, **more)


def _whole_or_none(uri: str) -> str:
    return uri if len(uri) <= MAX_TERM else ""


def _cut(text: str, limit: int) -> str:
    """Return as much of the text as ArchivesSpace can hold in `limit` characters."""
    if len(text) + sum(text.count(character) * growth for character, growth in _GROWTH.items()) <= limit:
        return text
    room = limit - 1
    for index, character in enumerate(text):
        room -= _GROWTH.get(character, 1)
        if room < 0:
            return text[:index] + "…"
    return text
