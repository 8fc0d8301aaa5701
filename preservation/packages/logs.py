"""A capture's crawl log and reports, for a bag."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from acquisition.models import Capture
from acquisition.patches.orders import folders_of
from crawler import log, outlinks, reports
from crawler.files import read_lines
from crawler.outcome import read_outcome
from preservation.models import ErasedRecord
from preservation.packages.selection import Selection
from preservation.packages.targets import Content

_URL, _VIA, _SEED = (log.LogLine._fields.index(name) for name in ("url", "via", "seed"))


def log_files(selection: Selection, capture: Capture, scratch: Path) -> Iterator[tuple[str, Content]]:
    """Yield each file's path and content. Read one to its end before asking for the next."""
    if not capture.is_imported and not selection.for_partners:
        frozen = capture.crawl_settings | {"added_rules": capture.added_rules}
        yield "settings.json", [json.dumps(frozen, indent=2)]
    for folder in folders_of(capture):
        prefix = "" if folder.name.isdecimal() else f"{folder.name}/"  # a patch's
        if not selection.for_partners:
            yield from _files(folder, prefix, [log.FILE_NAME, *reports.FILE_NAMES])
            if _is_there(folder / outlinks.FILE_NAME):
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
