"""BagIt 1.0 (RFC 8493), with the folder of METS and the crawl logs and reports that are part of a bag."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone
from lxml import etree

from access.cdx.lines import in_blocks
from acquisition.links.documents import may_list_erased
from acquisition.models import Capture
from acquisition.patches.orders import folders_of
from catalog.formats.mods import mods_of_sites
from collection.models import Site
from core.batches import batches
from core.text import printable
from crawler import log, outlinks, reports
from crawler.files import read_lines
from crawler.outcome import read_outcome
from preservation.mets.aggregators import mets_files
from preservation.mets.locations import RecordLocations
from preservation.mets.markup import SOFTWARE
from preservation.models import ErasedRecord
from preservation.packages.selection import Selection
from preservation.packages.targets import RESOURCE_WORK, Content, Progress, Target
from preservation.packages.warcs import Warcs, bytes_in


def write_mets(selection: Selection, target: Target, progress: Progress) -> None:
    """Write METS by itself, pointing into the archive's own WARC files."""
    selection = selection.without_listed()  # whose files are another collection's
    progress.total = _description_work(selection)
    for path, content in mets_files(selection, RecordLocations(), target.scratch, progress.described):
        target.add(path, content)


def write_bag(selection: Selection, target: Target, progress: Progress) -> None:
    progress.total = bytes_in(selection) + _description_work(selection)
    with closing(Warcs(selection, target, "data/warcs", for_replay=False)) as warcs:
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
        ids.update(
            selection.collection.sites.filter(state__in=Site.COLLECTED, listing_of=None).values_list("pk", flat=True)
        )
        ids.update(selection.listed_sites)
    for batch in batches(sorted(ids)):
        yield from mods_of_sites(
            Site.objects.filter(pk__in=batch).select_related("collection", "producer__type")
        ).items()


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


_URL, _VIA, _SEED = (log.LogLine._fields.index(name) for name in ("url", "via", "seed"))


def log_files(selection: Selection, capture: Capture, scratch: Path) -> Iterator[tuple[str, Content]]:
    """Yield each file's path and content. Read one to its end before asking for the next."""
    is_for_staff = capture.pk not in selection.public_only
    if not capture.is_imported and is_for_staff:
        frozen = capture.crawl_settings | {"added_rules": capture.added_rules}
        yield "settings.json", [json.dumps(frozen, indent=2)]
    for folder in folders_of(capture):
        prefix = "" if folder.name.isdecimal() else f"{folder.name}/"  # a patch's
        if is_for_staff:
            yield from _files(folder, prefix, [log.FILE_NAME, *reports.FILE_NAMES])
            if _is_there(folder / outlinks.FILE_NAME) and not may_list_erased(capture):
                yield prefix + outlinks.FILE_NAME, _links(capture, folder)
        elif _is_there(folder / log.FILE_NAME):
            with TemporaryDirectory(dir=scratch) as narrowed:
                _narrow(selection, capture, folder, Path(narrowed))
                yield from _files(Path(narrowed), prefix, [log.FILE_NAME, *reports.FILE_NAMES])


def _files(folder: Path, prefix: str, names: list[str]) -> Iterator[tuple[str, Content]]:
    return ((prefix + name, read_lines(folder / name)) for name in names if _is_there(folder / name))


def _links(capture: Capture, folder: Path) -> Iterator[str]:
    """Yield the list of links without erased pages, which it quotes until their WARC file is replaced."""
    erased = set(ErasedRecord.objects.filter(file__capture=capture).values_list("url", flat=True))
    return (line for line in read_lines(folder / outlinks.FILE_NAME) if not erased or json.loads(line)[0] not in erased)


def _is_there(path: Path) -> bool:
    return path.exists() or Path(f"{path}.gz").exists()


def _narrow(selection: Selection, capture: Capture, folder: Path, narrowed: Path) -> None:
    """Write a log of only the package's URLs, and reports made from it. What was not captured cannot be judged."""
    urls = {url for pk, url in selection.resources_of(capture).values_list("pk", "url") if pk not in selection.closed}
    with (narrowed / log.FILE_NAME).open("w", encoding="utf-8") as file:
        for fields in map(str.split, read_lines(folder / log.FILE_NAME)):
            if fields[_URL] in urls:
                for place in (_VIA, _SEED):
                    fields[place] = fields[place] if fields[place] in urls else "-"
                file.write(" ".join(fields) + "\n")
    finished = read_outcome(folder)
    seeds = [seed for seed in (finished[0].seeds if finished else ()) if seed.url in urls]
    seeds = [seed if seed.final_url in urls else replace(seed, final_url="") for seed in seeds]
    reports.write_reports(narrowed, seeds, Counter())
