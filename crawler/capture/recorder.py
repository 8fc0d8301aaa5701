"""Writes a capture's files, a whole step at a time."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from crawler import files, index, log, outcome, outlinks
from crawler.capture import journal
from crawler.content.renderings import Rendering
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.links import Link
from crawler.statuses import Cancelled
from crawler.warc.unchanged import Unchanged
from crawler.warc.writer import WarcWriter

_TRUNCATIONS = {"length": "lenTrunc", "time": "timeTrunc", "disconnect": "disconnectTrunc"}


class Recorder:
    def __init__(self, folder: Path, warcs: WarcWriter, warc_bytes: int, sizes: dict[str, int]) -> None:
        self._folder, self._warcs, self._warc_bytes = folder, warcs, warc_bytes
        self._sizes = defaultdict(int, sizes)  # as the journal has them
        self._lines: defaultdict[str, list[str]] = defaultdict(list)
        self._broken_by: OSError | Cancelled | None = None

    @contextmanager
    def _writing(self, *, to_warc: bool) -> Iterator[None]:
        """Refuse to write behind something half written. A capture's other thread may not yet know of it."""
        if self._broken_by and (to_warc or isinstance(self._broken_by, OSError)):
            raise self._broken_by
        try:
            yield
        except (OSError, Cancelled) as error:
            self._broken_by = error
            raise

    def expect(self, exchange: Exchange) -> None:
        """Get ahead with a response for which `fetched` will be called."""
        self._warcs.expect(exchange)

    def fetched(
        self, candidate: Candidate, exchange: Exchange, links: Sequence[Link], notes: Sequence[str]
    ) -> index.Entry:
        metadata = [("via", candidate.via), ("hopsFromSeed", candidate.hops)] if candidate.via else [("seed", "true")]
        metadata += [("fetchTimeMs", f"{exchange.seconds * 1000:.0f}"), *(("annotation", note) for note in notes)]
        named = [("outlink", f"{link.url} {link.hop}") for link in links]
        with self._writing(to_warc=True):
            entry = self._warcs.write(exchange, candidate.hops, metadata, named)
        if not exchange.request_head.startswith(b"GET "):
            entry = _with_request(entry, exchange)
        if links and 300 <= exchange.status < 400 and links[0].hop == Hop.REDIRECT:
            entry = entry._replace(redirect=links[0].url)
        elif links:
            self._lines[outlinks.FILE_NAME].append(outlinks.to_line(exchange.url, exchange.mime, links))
        self._lines[index.FILE_NAME].append(entry.to_line())
        duplicate = "duplicate:not-modified" if isinstance(exchange, Unchanged) else "duplicate:digest"
        marks = [*notes, _TRUNCATIONS.get(exchange.truncated, ""), duplicate if entry.revisit else ""]
        self._lines[log.FILE_NAME].append(log.fetched(candidate, exchange, filter(None, marks)))
        return entry

    def rendered(self, url: str, rendering: Rendering) -> None:
        """Write a page's rendering. Call it straight after `fetched`."""
        with self._writing(to_warc=True):
            for record in rendering.records(url):
                self._warcs.write_resource(*record)

    def described(self, candidate: Candidate, mime: str, content: bytes, *, is_signed_in: bool) -> None:
        """Write the description of an embedded film, which no server sent."""
        with self._writing(to_warc=True):
            write = self._warcs.write_description
            entry = write(candidate.url, candidate.hops, mime, content, is_signed_in=is_signed_in)
        self._lines[index.FILE_NAME].append(entry.to_line())
        self._lines[log.FILE_NAME].append(log.described(candidate, mime, entry.size, entry.digest))

    def missed(self, candidate: Candidate, status: int, rule: str, notes: Sequence[str] = ()) -> None:
        self._lines[log.FILE_NAME].append(log.missed(candidate, status, rule, notes))

    @property
    def has_news(self) -> bool:
        return bool(self._lines)

    def commit(self, events: list[Any]) -> None:
        """Write the step and its journal line, after which it survives a crash."""
        with self._writing(to_warc=False):
            self._commit(events)

    def _commit(self, events: list[Any]) -> None:
        sizes = self.write_lines()
        if self._warcs.size:
            sizes[self._warcs.filename] = self._warcs.size
        line = json.dumps({"sizes": sizes, "events": events}, separators=(",", ":")) + "\n"
        files.append(f"{self._folder}/{journal.FILE_NAME}", line.encode())
        self._sizes |= sizes
        self._sizes[journal.FILE_NAME] += len(line)
        if self._warcs.size >= self._warc_bytes:
            self.close()

    def write_lines(self) -> dict[str, int]:
        lines, self._lines = self._lines, defaultdict(list)
        sizes = {}
        for name, pending in lines.items():
            content = "".join(pending).encode()
            files.append(f"{self._folder}/{name}", content)
            sizes[name] = self._sizes[name] + len(content)
        return sizes

    def roll_back(self) -> None:
        """Undo a step that could not be written."""
        self._lines.clear()
        for name in (*journal.LINE_FILES, journal.FILE_NAME):
            with suppress(OSError):
                os.truncate(self._folder / name, self._sizes[name])

    def close(self) -> None:
        self._warcs.close(self._sizes.get(self._warcs.filename, 0))

    def seal(self, ending: dict[str, Any], *, plain_log: bool) -> None:
        """Mark the capture as finished for good, and pack away what only a running one needs."""
        files.write_whole(self._folder / outcome.FILE_NAME, json.dumps(ending, indent=1))
        (self._folder / journal.FILE_NAME).unlink()
        for name in journal.LINE_FILES:
            if self._sizes[name] > files.WORTH_COMPRESSING and not (plain_log and name == log.FILE_NAME):
                files.compress(self._folder / name)


def _with_request(entry: index.Entry, exchange: Exchange) -> index.Entry:
    """Add the request's method and digest, by which replay tells the answers to a POST apart."""
    from crawler.surt import request_digest  # slow to load, and only a browser sends anything

    head = exchange.request_head.decode("latin-1")
    stated = re.search(r"^content-type: *(.*?)\r?$", head, re.IGNORECASE | re.MULTILINE)
    digest = request_digest(stated[1] if stated else "", exchange.request_body)
    return entry._replace(method=head.partition(" ")[0], request_digest=digest)
