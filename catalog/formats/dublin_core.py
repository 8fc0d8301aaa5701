"""A record as simple Dublin Core, in OAI-PMH's wrapper."""

from catalog.formats import xml
from catalog.records.description import Description
from catalog.records.headings import is_maker

NAMESPACE = "http://www.openarchives.org/OAI/2.0/oai_dc/"
SCHEMA = "http://www.openarchives.org/OAI/2.0/oai_dc.xsd"
_ELEMENTS = "http://purl.org/dc/elements/1.1/"
_AS_DETAILS = ("type", "format", "source", "relation", "language")  # a record keeps these among its other fields


def dc_element(about: Description) -> xml.Element:
    record = about.record
    elements = {
        "title": [record.title, record.alternative_title],
        "creator": [entry["name"] for entry in record.names if is_maker(entry)],
        "contributor": [entry["name"] for entry in record.names if not is_maker(entry)],
        "subject": record.subject_headings,
        "description": [record.abstract, *record.notes],
        "publisher": [record.publisher],
        "date": ["/".join(dict.fromkeys(about.days_captured))],
        "type": ["InteractiveResource", "web site"],
        "identifier": [about.identifier, about.archived_url],
        "source": [about.active_url],
        "language": record.languages,
        "relation": [*(collection.title for collection in about.collections), record.finding_aid],
        "coverage": record.places,
        "rights": [f"Restrictions on access: {about.access_condition}"],
    }
    elements["contributor"].append(record.collector)
    elements["date"].insert(0, record.date)
    elements["identifier"] += record.identifiers
    elements["rights"].insert(0, record.rights)
    elements["subject"] += [uri for _heading, uri in record.subjects_with_uris]
    # Under creator, a harvester would take a URI for one more person.
    elements["relation"] += [entry.get("uri", "") for entry in record.names]
    for detail in record.details:
        if detail["label"].lower() in _AS_DETAILS:
            elements.setdefault(detail["label"].lower(), []).append(detail["text"])
        else:
            elements["description"].append(f"{detail['label']}: {detail['text']}")
    return dc_of(elements)


def dc_of(elements: dict[str, list[str]]) -> xml.Element:
    dc = xml.root(NAMESPACE, "dc", SCHEMA, oai_dc=NAMESPACE, dc=_ELEMENTS)
    for name, texts in elements.items():
        for text in dict.fromkeys(filter(None, texts)):
            xml.add(dc, f"{{{_ELEMENTS}}}{name}", text)
    return dc
