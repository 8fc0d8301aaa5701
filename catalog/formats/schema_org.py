"""A record as schema.org data, for search engines and reference managers."""

import json
from typing import Any

from django.conf import settings
from django.utils.safestring import SafeString, mark_safe

from catalog.records.description import Description
from catalog.records.languages import tag_of

_TYPES = {"personal": "Person", "corporate": "Organization"}
_INERT = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


def json_ld(about: Description) -> SafeString:
    """Fit to stand inside a script element."""
    return mark_safe(json.dumps(_data(about)).translate(_INERT))


def _data(about: Description) -> dict[str, Any]:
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
        "creator": [{"@type": _TYPES.get(each["kind"], "Thing"), "name": each["name"]} for each in record.names],
        "publisher": record.publisher and {"@type": "Organization", "name": record.publisher},
        "keywords": record.subject_headings,
        "spatialCoverage": [{"@type": "Place", "name": place} for place in record.places],
        "temporalCoverage": "/".join(dict.fromkeys(about.days_captured)),
        "inLanguage": tags if tags[1:] else tag_of(record.language),
        "genre": "Web site",
        "conditionsOfAccess": about.access_condition,
        "sameAs": about.active_url,
        "archivedAt": about.archived_url,
        "isPartOf": {"@type": "Collection", "name": record.site.collection.title, "url": about.collection_url},
        "holdingArchive": {"@type": "ArchiveOrganization", "name": settings.INSTITUTION, "url": settings.APP_URL},
    }
    return {key: value for key, value in data.items() if value}
