"""The aggregator profile, and the tree of METS files that it ties together."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from django.utils.translation import gettext as _
from lxml import etree

from acquisition.models import Capture, Crawl, CrawlEntry
from catalog.formats.mods import mods_of_sites
from collection.models import Site
from core.batches import batches
from preservation.mets import descriptions
from preservation.mets.capture import capture_mets, label_of
from preservation.mets.locations import RecordLocations
from preservation.mets.markup import CLOSING, opening, safe, section
from preservation.packages.selection import Selection

PROFILE = "Web site: aggregator"


class _Member(NamedTuple):
    path: str  # from the top of the tree
    label: str
    kind: str
    at: datetime


def mets_files(
    selection: Selection, locations: RecordLocations, scratch: Path, each_resource: Callable[[], None]
) -> Iterator[tuple[str, Iterable[str]]]:
    """Yield each file's path and content. Read one to its end before asking for the next."""
    captures: dict[int, _Member] = {}
    sites = []
    for site, mods, own in _described_sites(selection):
        members = []
        for capture in own:
            at = capture.at
            captures[capture.pk] = _Member(f"captures/{capture.pk}.xml", label_of(capture), "web site capture", at)
            members.append(captures[capture.pk])
            yield members[-1].path, capture_mets(selection, capture, mods, locations, scratch, each_resource)
        if not selection.capture:
            sites.append(_Member(f"sites/{site.pk}.xml", str(site), "web site", members[0].at))
            yield _aggregator(sites[-1].path, str(site), "web site", descriptions.of_site(mods), members)
    if selection.site:
        return
    collection, crawls = selection.collection, []
    for (name, title), members in _by_crawl(captures, collection.pk).items():
        times = [member.at for member in members]
        crawls.append(_Member(f"crawls/{name}.xml", title, "crawl", min(times)))
        yield _aggregator(crawls[-1].path, title, "crawl", descriptions.of_crawl(title, collection, times), members)
    described = descriptions.of_collection(collection, [member.at for member in captures.values()])
    yield _aggregator("by-site.xml", collection.title, "collection", described, sites)
    yield _aggregator("by-crawl.xml", collection.title, "collection", described, sorted(crawls, key=lambda c: c.at))


def _described_sites(selection: Selection) -> Iterator[tuple[Site, etree._Element, list[Capture]]]:
    grouped = ((site, list(own)) for site, own in groupby(selection.each_capture(), lambda capture: capture.site))
    for batch in batches(grouped, 100):
        described = mods_of_sites(site for site, _own in batch)
        yield from ((site, described[site.pk], own) for site, own in batch)


def _by_crawl(captures: dict[int, _Member], collection_id: int) -> dict[tuple[str, str], list[_Member]]:
    """Group captures by their crawl's file name and title, or by their day if no bucket's crawl made them."""
    groups: dict[tuple[str, str], list[_Member]] = {}
    for batch in batches(captures):
        served: dict[int, list[int]] = {}
        entries = CrawlEntry.objects.filter(capture__in=batch, crawl__bucket__collection=collection_id)
        for capture, crawl in entries.values_list("capture", "crawl").distinct():
            served.setdefault(capture, []).append(crawl)
        crawls = Crawl.objects.select_related("bucket").in_bulk({pk for ids in served.values() for pk in ids})
        for pk in batch:
            day = f"{captures[pk].at:%Y-%m-%d}"
            keys = [(str(crawl), str(crawls[crawl])) for crawl in served.get(pk, ())]
            for key in keys or [(f"day-{day}", _("Captures outside crawls, %s") % day)]:
                groups.setdefault(key, []).append(captures[pk])
    return groups


def _aggregator(path: str, label: str, kind: str, mods: str, members: list[_Member]) -> tuple[str, Iterator[str]]:
    def parts() -> Iterator[str]:
        yield opening(path.removesuffix(".xml").replace("s/", "-"), label, kind, PROFILE)
        yield section("dmdSec", "about", "MODS", mods)
        yield f'<mets:structMap TYPE="logical">\n<mets:div TYPE="{kind}" DMDID="about" LABEL="{safe(label)}">\n'
        for order, member in enumerate(members, 1):
            pointer = f'<mets:mptr LOCTYPE="URL" xlink:href="{"../" * path.count("/")}{member.path}"/>'
            yield f'<mets:div TYPE="{member.kind}" ORDER="{order}" LABEL="{safe(member.label)}">{pointer}</mets:div>\n'
        yield f"</mets:div>\n</mets:structMap>\n{CLOSING}"

    return path, parts()
