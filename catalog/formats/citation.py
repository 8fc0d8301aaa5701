"""A record as a citation."""

from datetime import date

from access.citations import Author, Citation
from catalog.records.description import Description
from catalog.records.languages import tag_of


def citation_of(about: Description) -> Citation:
    record = about.record
    return Citation(
        key=f"record-{record.pk}",
        title=record.title,
        url=about.identifier,
        original=record.site.url,
        container=record.site.collection.title,
        note=about.origin,
        days=[date.fromisoformat(day) for day in dict.fromkeys(about.days_captured)],
        authors=[Author(entry["name"], entry["kind"] == "personal") for entry in record.names],
        abstract=record.abstract,
        language=tag_of(record.language),
    )
