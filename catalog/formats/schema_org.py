"""A record as schema.org data, for search engines and reference managers."""

import json

from django.conf import settings
from django.utils.safestring import SafeString, mark_safe

from catalog.records.description import Description
from catalog.records.headings import Name
from catalog.records.languages import tag_of

_TYPES = {"personal": "Person", "corporate": "Organization"}
_INERT = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


def json_ld(about: Description) -> SafeString:
    """Return the record as JSON-LD that is safe inside a script element."""
    record = about.record
    tags = [tag_of(code) for code in record.languages]
    data = {
        "@context": "https://schema.org",
        "@type": ["WebSite", "ArchiveComponent"],
        "@id": about.identifier,
        "url": about.identifier,
        "name": record.title,
        "alternateName": record.alternative_title,
        "description": record.abstract,
        "creator": list(map(_agent, record.names)),
        "publisher": record.publisher and {"@type": "Organization", "name": record.publisher},
        "keywords": record.subject_headings,
        "spatialCoverage": [{"@type": "Place", "name": place} for place in record.places],
        "temporalCoverage": "/".join(dict.fromkeys(about.days_captured)),
        "inLanguage": tags if tags[1:] else tag_of(record.language),
        "genre": "Web site",
        "conditionsOfAccess": about.access_condition,
        "copyrightNotice": record.rights,
        "identifier": record.identifiers,
        "sameAs": about.active_url,
        "archivedAt": about.archived_url,
        "isPartOf": {"@type": "Collection", "name": record.site.collection.title, "url": about.collection_url},
        "holdingArchive": {"@type": "ArchiveOrganization", "name": settings.INSTITUTION, "url": settings.APP_URL},
    }
    present = {key: value for key, value in data.items() if value}
    return mark_safe(json.dumps(present).translate(_INERT))


def _agent(entry: Name) -> dict[str, str]:
    agent = {"@type": _TYPES.get(entry["kind"], "Thing"), "name": entry["name"]}
    return agent | ({"sameAs": entry["uri"]} if "uri" in entry else {})
