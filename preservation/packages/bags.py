"""BagIt 1.0 (RFC 8493), and the folder of METS that is part of a bag."""

from collections.abc import Iterator
from contextlib import closing

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone
from lxml import etree

from access.cdx.lines import in_blocks
from catalog.formats.mods import mods_of_sites
from collection.models import Site
from core.batches import batches
from core.text import printable
from preservation.mets.aggregators import mets_files
from preservation.mets.locations import RecordLocations
from preservation.mets.markup import SOFTWARE
from preservation.packages.logs import log_files
from preservation.packages.selection import Selection
from preservation.packages.targets import RESOURCE_WORK, Progress, Target
from preservation.packages.warcs import Warcs, bytes_in


def write_mets(selection: Selection, target: Target, progress: Progress) -> None:
    """Write METS by itself, pointing into the archive's own WARC files."""
    progress.total = _description_work(selection)
    for path, content in mets_files(selection, RecordLocations(), target.scratch, progress.described):
        target.add(path, content)


def write_bag(selection: Selection, target: Target, progress: Progress) -> None:
    progress.total = bytes_in(selection) + _description_work(selection)
    with closing(Warcs(selection, target, "data/warcs", takes_arc=True)) as warcs:
        warcs.write(progress)
        target.add("data/index.cdxj", in_blocks(warcs.index_lines()))
        for path, content in mets_files(selection, warcs, target.scratch, progress.described):
            target.add(f"data/mets/{path}", content)
    for pk, mods in _records(selection):
        xml = etree.tostring(mods, xml_declaration=True, encoding="UTF-8", pretty_print=True)
        target.add(f"data/mods/{pk}.xml", [xml])
        progress.advance()
    for capture in selection.each_capture():
        for path, lines in log_files(selection, capture, target.scratch):
            target.add(f"data/logs/{capture.pk}/{path}", lines)
        progress.advance()
    payload = dict(target.written)
    target.add("manifest-sha256.txt", _manifest(target, list(payload)))
    target.add("bagit.txt", ["BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"])
    target.add("bag-info.txt", _info(selection, sum(each.size for each in payload.values()), len(payload)))
    target.add("README.txt", [render_to_string("preservation/bag_readme.txt", {"selection": selection})])
    target.add("tagmanifest-sha256.txt", _manifest(target, [path for path in target.written if path not in payload]))


def _description_work(selection: Selection) -> int:
    return RESOURCE_WORK * sum(each.count() for each in selection.resources())


def _records(selection: Selection) -> Iterator[tuple[int, etree._Element]]:
    """Yield the sites' MODS. Staff who take a whole collection also get those of the sites that have no capture."""
    ids = set(selection.by_site)
    if not (selection.site or selection.for_partners):
        ids.update(selection.collection.sites.filter(state__in=Site.COLLECTED).values_list("pk", flat=True))
    for batch in batches(sorted(ids)):
        yield from mods_of_sites(Site.objects.filter(pk__in=batch).select_related("collection", "producer")).items()


def _manifest(target: Target, paths: list[str]) -> list[str]:
    return [f"{target.written[path].sha256}  {path}\n" for path in sorted(paths)]


def _info(selection: Selection, size: int, count: int) -> Iterator[str]:
    fields = {
        "Source-Organization": settings.INSTITUTION,
        "Contact-Email": settings.CONTACT,
        "External-Identifier": selection.name,
        "External-Description": str(selection),
        "Bag-Group-Identifier": selection.collection.slug,
        "Bag-Software-Agent": SOFTWARE,
        "Bagging-Date": timezone.localdate().isoformat(),
        "Payload-Oxum": f"{size}.{count}",
    }
    return (f"{name}: {' '.join(printable(value).split())}\n" for name, value in fields.items() if value)
