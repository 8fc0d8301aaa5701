"""MODS for what the catalogue has no record of: a capture, a page, a crawl and a collection."""

from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from email.utils import parsedate_to_datetime

from django.conf import settings
from django.urls import reverse
from lxml import etree

from access.replay.links import replay_path
from acquisition.models import Capture
from catalog.formats.mods import with_unique_ids
from catalog.formats.xml import as_uri
from collection.models import Collection
from crawler.content.html import Description
from preservation.mets.markup import MODS, branch, instant, leaf
from preservation.packages.selection import ExportRow

MAX_TITLE, MAX_ABSTRACT = 500, 2000


def archived_address(row: ExportRow, modifier: str = "") -> str:
    return as_uri(settings.REPLAY_URL + replay_path(row.at, row.url, modifier))


def of_site(site: etree._Element) -> str:
    """Return a site's MODS. An imported record may have IDs, which must differ from those of the METS around it."""
    return etree.tostring(with_unique_ids(deepcopy(site), {"about", "site", "administration"}), encoding="unicode")


def of_capture(site: etree._Element, capture: Capture) -> str:
    """Return the site's description, with this capture's dates in place of the whole span's."""
    mods = deepcopy(site)
    for origin in mods.findall(f"{MODS}originInfo"):
        etree.strip_elements(origin, f"{MODS}dateCaptured")
        if not len(origin):
            mods.remove(origin)
    origin = etree.SubElement(mods, f"{MODS}originInfo")
    for point, at in (("start", capture.started_at), ("end", capture.finished_at)):
        date = etree.SubElement(origin, f"{MODS}dateCaptured", encoding="w3cdtf", point=point)
        date.text = instant(at or capture.at)
    return of_site(mods)


def of_page(row: ExportRow, said: Description, language: str, last_modified: str) -> str:
    """Return MODS in the page's own words, which nobody has checked."""
    modified = ""
    with suppress(ValueError, OverflowError):
        modified = last_modified and instant(parsedate_to_datetime(last_modified))
    dated = 'encoding="w3cdtf"'
    return _mods(
        said.title[:MAX_TITLE] or row.url,
        leaf("mods:genre", "web page"),
        branch(
            "mods:originInfo",
            leaf("mods:dateCaptured", instant(row.at), dated),
            leaf("mods:dateModified", modified, dated),
        ),
        branch("mods:language", leaf("mods:languageTerm", language, 'authority="iso639-2b" type="code"')),
        branch("mods:physicalDescription", leaf("mods:internetMediaType", row.mime)),
        leaf("mods:abstract", said.description[:MAX_ABSTRACT], 'displayLabel="From the page"'),
        leaf("mods:identifier", row.url, 'type="uri"'),
        branch("mods:location", leaf("mods:url", archived_address(row), 'displayLabel="Archived page"')),
    )


def of_collection(collection: Collection, times: list[datetime]) -> str:
    address = settings.APP_URL + reverse("catalog:collection", args=[collection.slug])
    return _mods(
        collection.title,
        branch("mods:name", leaf("mods:namePart", settings.INSTITUTION), attributes='type="corporate"'),
        leaf("mods:typeOfResource", "text", 'collection="yes"'),
        leaf("mods:genre", "web archive"),
        _span(times),
        leaf("mods:abstract", collection.description),
        leaf("mods:note", collection.selection_policy, 'type="selection policy"'),
        leaf("mods:note", collection.sampling_statement, 'type="sampling"'),
        leaf("mods:identifier", address, 'type="uri"'),
    )


def of_crawl(title: str, collection: Collection, times: list[datetime]) -> str:
    host = branch("mods:titleInfo", leaf("mods:title", collection.title))
    return _mods(
        title, leaf("mods:genre", "web crawl"), _span(times), branch("mods:relatedItem", host, attributes='type="host"')
    )


def _mods(title: str, *more: str) -> str:
    return branch("mods:mods", branch("mods:titleInfo", leaf("mods:title", title)), *more, attributes='version="3.8"')


def _span(times: list[datetime]) -> str:
    ends = (("start", min(times)), ("end", max(times))) if times else ()
    dates = (leaf("mods:dateCaptured", instant(at), f'encoding="w3cdtf" point="{point}"') for point, at in ends)
    return branch("mods:originInfo", *dates)
