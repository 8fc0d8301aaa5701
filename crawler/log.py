"""crawl.log, in Heritrix's format: a line for every URL that was fetched or refused."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from crawler.files import read_lines
from crawler.frontier import Candidate

if TYPE_CHECKING:
    from crawler.fetcher import Exchange

FILE_NAME = "crawl.log"
_DIGITS_ONLY = str.maketrans("", "", "-T:.")


class LogLine(NamedTuple):
    """One line of the log. An empty field is "" or 0."""

    time: str
    status: int  # negative as in `Status`
    size: int
    url: str
    hops: str
    via: str
    mime: str
    thread: str
    timing: str
    digest: str
    seed: str
    annotations: tuple[str, ...]

    @property
    def rule(self) -> str:
        """Return the name of the rule that kept the URL out, if one did."""
        return next((note[5:] for note in self.annotations if note.startswith("rule:")), "")


def read_log(folder: Path, containing: str = "") -> Iterator[LogLine]:
    """Yield the log's lines so far. `containing` picks those with some text, in any case, much faster than a filter."""
    containing = containing.lower()
    for line in read_lines(folder / FILE_NAME):
        if not containing or containing in line.lower():
            time, status, size, url, hops, via, mime, thread, timing, digest, seed, notes = (
                "" if field == "-" else field for field in line.split()
            )
            annotations = tuple(notes.split(",")) if notes else ()
            yield LogLine(
                time, int(status), int(size or 0), url, hops, via, mime, thread, timing, digest, seed, annotations
            )


def fetched(candidate: Candidate, exchange: "Exchange", notes: Iterable[str]) -> str:
    began = exchange.began.isoformat(timespec="milliseconds")[:23].translate(_DIGITS_ONLY)  # strftime is slow
    timing = f"{began}+{exchange.seconds * 1000:.0f}"
    return _line(candidate, exchange.status, str(exchange.size), exchange.mime, f"{timing} {exchange.digest}", notes)


def described(candidate: Candidate, mime: str, size: int, digest: str) -> str:
    return _line(candidate, 200, str(size), mime, f"- {digest}", ["film", "film-description"])


def missed(candidate: Candidate, status: int, rule: str, notes: Iterable[str] = ()) -> str:
    return _line(candidate, status, "-", "", "- -", [f"rule:{rule}", *notes])


def _line(of: Candidate, status: int, size: str, mime: str, timing_and_digest: str, notes: Iterable[str]) -> str:
    # No field can hold a space: URLs are parsed, and types and rules' names are cleaned.
    now = datetime.now(UTC).isoformat(timespec="milliseconds")[:-6]
    return (
        f"{now}Z {status:d} {size} {of.url} {of.hops or '-'} {of.via or '-'} {mime or '-'} #001 {timing_and_digest} "
        f"{of.seed} {','.join(notes) or '-'}\n"
    )
