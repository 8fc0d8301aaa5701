"""Writing MARC 21 records with pymarc, as MARCXML or in the binary form of ISO 2709."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lxml import etree

from catalog.formats import xml
from catalog.formats.marc_fields import Entry, Field, collection_entry, general_note, site_entry
from catalog.formats.overview import overview_of
from catalog.records.description import Description, each_description, exported_records
from collection.models import Collection

if TYPE_CHECKING:
    import pymarc

NAMESPACE = "http://www.loc.gov/MARC21/slim"
SCHEMA = "http://www.loc.gov/standards/marcxml/schema/MARC21slim.xsd"
MEDIA_TYPE = "application/marc"
MAX_FIELD = 9_999  # bytes, in the binary form
MAX_RECORD = 99_999

_FRAME = 26  # the leader, and the marks that end the directory and the record
_DIRECTORY_ENTRY = 12
_SPARED = ("506", "773")  # of those that follow the description, in a record that must be shortened


def marc_element(about: Description) -> xml.Element:
    return _element(site_entry(about))


def marc_bytes(about: Description) -> bytes:
    return _binary(site_entry(about))


def collection_marcxml(collection: Collection, *, only_public: bool = False) -> Iterator[bytes]:
    start, end = xml.split_at(xml.root(NAMESPACE, "collection", SCHEMA))
    yield start
    yield from (xml.fragment(_element(entry)) for entry in _entries(collection, only_public))
    yield end


def collection_marc(collection: Collection, *, only_public: bool = False) -> Iterator[bytes]:
    return map(_binary, _entries(collection, only_public))


def _entries(collection: Collection, only_public: bool) -> Iterator[Entry]:
    """Yield the collection's own record, and then those of its sites."""
    records = exported_records(collection, only_public=only_public)
    overview = overview_of(collection, records)
    if overview.is_public or not only_public:
        yield collection_entry(collection, overview)
    yield from map(site_entry, each_description(records))


def _element(entry: Entry) -> xml.Element:
    import pymarc

    return etree.fromstring(pymarc.record_to_xml(_record(entry), namespace=True))


def _binary(entry: Entry) -> bytes:
    return _record(_fitted(entry)).as_marc()


def _record(entry: Entry) -> "pymarc.Record":
    import pymarc  # slow to load

    record = pymarc.Record(leader=entry.leader, force_utf8=True)
    for tag, data, subfields in entry.fields:
        if subfields:
            parts = [pymarc.Subfield(code, text) for code, text in subfields]
            record.add_field(pymarc.Field(tag, pymarc.Indicators(*data), parts))
        else:
            record.add_field(pymarc.Field(tag, data=data))
    return record


def _fitted(entry: Entry) -> Entry:
    """Leave out what the binary form cannot hold, and say so. pymarc would write a record that nothing can read."""
    fields = [field for field in entry.fields if _size(field) <= MAX_FIELD]
    if len(fields) == len(entry.fields) and _total(fields) <= MAX_RECORD:
        return entry
    notice = general_note(f"This record is shortened. The whole of it is at {entry.url}")
    excess = _total([*fields, notice]) - MAX_RECORD
    for field in sorted(fields, key=_importance, reverse=True)[::-1]:  # of those that rank alike, the last goes first
        if excess <= 0:
            break
        fields.remove(field)
        excess -= _size(field) + _DIRECTORY_ENTRY
    fields = [_marked_as_shortened(field) if field.tag == "008" else field for field in fields]
    return entry._replace(fields=sorted([*fields, notice], key=lambda field: field.tag))


def _importance(field: Field) -> int:
    """Rank general notes lowest, then other notes, then headings and identifiers, and the rest highest."""
    if field.tag == "500":
        return 0
    if field.tag in _SPARED:
        return 3
    return {"5": 1, "6": 2, "7": 2}.get(field.tag[0], 2 if field.tag == "024" else 3)


def _marked_as_shortened(fixed: Field) -> Field:
    return fixed._replace(data=f"{fixed.data[:38]}s{fixed.data[39:]}")


def _size(field: Field) -> int:
    return len(field.data.encode()) + sum(2 + len(text.encode()) for _code, text in field.subfields) + 1


def _total(fields: list[Field]) -> int:
    return _FRAME + sum(_size(field) + _DIRECTORY_ENTRY for field in fields)
