"""A record as MODS 3.8."""

import re
from urllib.parse import quote

from django.utils import timezone
from lxml import etree

from catalog.description import Description, description_of
from catalog.models import Record
from collection.models import Site
from collection.text import printable

NAMESPACE = "http://www.loc.gov/mods/v3"
_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_SCHEMA = "http://www.loc.gov/standards/mods/v3/mods-3-8.xsd"
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")


def mods_document(description: Description) -> bytes:
    return etree.tostring(mods_element(description), xml_declaration=True, encoding="UTF-8", pretty_print=True)


def mods_of_site(site: Site) -> etree._Element:
    """For packages. A site that has no record is described from its nomination."""
    return mods_element(
        description_of(Record.objects.filter(site=site).first() or Record(site=site, pk=0, title=str(site)))
    )


def mods_element(about: Description) -> etree._Element:
    record, site = about.record, about.record.site
    mods = etree.Element(f"{{{NAMESPACE}}}mods", version="3.8", nsmap={None: NAMESPACE, "xsi": _XSI})  # type: ignore[dict-item]
    mods.set(f"{{{_XSI}}}schemaLocation", f"{NAMESPACE} {_SCHEMA}")
    _add(_add(mods, "titleInfo"), "title", record.title)
    if record.alternative_title:
        _add(_add(mods, "titleInfo", type="alternative"), "title", record.alternative_title)
    if site.producer.name:
        kind = {"type": "personal" if site.producer.type.personal else "corporate"} if site.producer.type else {}
        _add(_add(mods, "name", None, **kind), "namePart", site.producer.name)
    _add(mods, "typeOfResource", "text")
    _add(mods, "genre", "web site", authority="marcgt")
    if about.first_captured and about.last_captured:
        origin = _add(mods, "originInfo")
        for point, at in (("start", about.first_captured), ("end", about.last_captured)):
            _add(origin, "dateCaptured", f"{timezone.localtime(at):%Y%m%d}", encoding="iso8601", point=point)
    if record.language:
        _add(_add(mods, "language"), "languageTerm", record.language, authority="iso639-2b", type="code")
    if record.abstract:
        _add(mods, "abstract", record.abstract)
    for subject in about.subjects:
        _add(_add(mods, "subject"), "topic", subject)
    host = _add(mods, "relatedItem", type="host")
    _add(_add(host, "titleInfo"), "title", site.collection.title)
    _add(_add(host, "location"), "url", about.collection_url)
    _add(mods, "identifier", about.identifier, type="uri")
    for label, url in (("Active site", site.url), ("Archived site", about.archived_url)):
        if url:
            _add(_add(mods, "location"), "url", _as_uri(url), displayLabel=label)
    _add(mods, "accessCondition", about.access_condition, type="restrictionOnAccess")
    _add(_add(mods, "recordInfo"), "recordIdentifier", str(record.pk))
    return mods


def _add(parent: etree._Element, name: str, text: str | None = None, **attributes: str) -> etree._Element:
    element = etree.SubElement(parent, f"{{{NAMESPACE}}}{name}", attributes)
    element.text = text and printable(text)
    return element


def _as_uri(url: str) -> str:
    """A browser accepts brackets and a lone % in a URL; XML Schema's anyURI does not."""
    scheme, _, host, rest = url.split("/", 3)
    return f"{scheme}//{host}/" + quote(_LONE_PERCENT.sub("%25", rest), safe="%/?:@!$&'()*+,;=")
