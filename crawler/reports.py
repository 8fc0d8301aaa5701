"""Heritrix's four reports, made from the crawl log."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from crawler import log
from crawler.files import read_lines
from crawler.outcome import SeedResult
from crawler.statuses import Status
from crawler.urls import host_of

FILE_NAMES = ("hosts-report.txt", "mimetype-report.txt", "responsecode-report.txt", "seeds-report.txt")
HOSTS, MIME_TYPES, STATUSES, SEEDS = FILE_NAMES
_HOSTS_HEADING = (
    "[#urls] [#bytes] [host] [#robots] [#remaining] "
    "[#novel-urls] [#novel-bytes] [#dup-by-hash-urls] [#dup-by-hash-bytes]"
)


class HostRow(NamedTuple):
    urls: int
    bytes: int
    host: str
    robots: int  # URLs that its robots.txt kept out
    remaining: int
    novel_urls: int
    novel_bytes: int
    duplicate_urls: int
    duplicate_bytes: int


class MimeTypeRow(NamedTuple):
    urls: int
    bytes: int
    mime: str


class StatusRow(NamedTuple):
    urls: int
    status: int


class SeedRow(NamedTuple):
    status: int
    crawled: bool
    seed: str
    redirect: str


def write_reports(folder: Path, seeds: Iterable[SeedResult], remaining: Counter[str]) -> None:
    """Write the four reports from the crawl log. `remaining` counts the queue by host."""
    hosts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    types: defaultdict[str, Counter[str]] = defaultdict(Counter)
    statuses: Counter[int] = Counter()
    for line in read_lines(folder / log.FILE_NAME):
        _, code, size, url, _, _, mime, rest = line.split(" ", 7)
        status = int(code)
        if status > Status.TRAP:  # a request was made, or at least attempted
            statuses[status] += 1
        if status > 0:
            age = "duplicate" if "duplicate:" in rest.rpartition(" ")[2] else "novel"
            hosts[host_of(url)].update({"urls": 1, "bytes": int(size), f"{age}_urls": 1, f"{age}_bytes": int(size)})
            types["unknown" if mime == "-" else mime].update(urls=1, bytes=int(size))
        elif status == Status.ROBOTS:
            hosts[host_of(url)]["robots"] += 1
    for host, count in remaining.items():
        hosts[host]["remaining"] = count
    host_rows = ([host if name == "host" else sums[name] for name in HostRow._fields] for host, sums in _ranked(hosts))
    _write(folder / HOSTS, _HOSTS_HEADING, host_rows)
    type_rows = ((sums["urls"], sums["bytes"], mime) for mime, sums in _ranked(types))
    _write(folder / MIME_TYPES, "[#urls] [#bytes] [mime-types]", type_rows)
    _write(folder / STATUSES, "[#urls] [rescode]", ((count, status) for status, count in statuses.most_common()))
    _write(folder / SEEDS, "[code] [status] [seed] [redirect]", map(_seed_row, seeds))


def read_hosts(folder: Path) -> Iterator[HostRow]:
    for urls, size, host, *counts in _rows(folder / HOSTS):
        yield HostRow(int(urls), int(size), host, *map(int, counts))


def read_mime_types(folder: Path) -> Iterator[MimeTypeRow]:
    return (MimeTypeRow(int(urls), int(size), mime) for urls, size, mime in _rows(folder / MIME_TYPES))


def read_statuses(folder: Path) -> Iterator[StatusRow]:
    return (StatusRow(int(urls), int(status)) for urls, status in _rows(folder / STATUSES))


def read_seeds(folder: Path) -> Iterator[SeedRow]:
    for status, word, seed, *redirect in _rows(folder / SEEDS):
        yield SeedRow(int(status), word == "CRAWLED", seed, "".join(redirect))


def _seed_row(seed: SeedResult) -> list[object]:
    redirect = [seed.final_url] if seed.final_url not in ("", seed.url) else []
    return [seed.status, "CRAWLED" if seed.status > 0 else "NOTCRAWLED", seed.url, *redirect]


def _ranked(table: dict[str, Counter[str]]) -> list[tuple[str, Counter[str]]]:
    return sorted(table.items(), key=lambda row: (-row[1]["urls"], row[0]))


def _write(path: Path, heading: str, rows: Iterable[Iterable[object]]) -> None:
    lines = [heading, *(" ".join(map(str, row)) for row in rows), ""]
    path.write_bytes("\n".join(lines).encode())


def _rows(path: Path) -> Iterator[list[str]]:
    return (line.split() for line in read_lines(path) if not line.startswith("["))
