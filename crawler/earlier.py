"""What a capture is told of the site's earlier captures, so that it can ask whether their files have changed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from crawler.http.validators import is_file_type
from crawler.index import read_index
from crawler.outcome import read_outcome

MAX_PAGES = 200  # they only show whether their hosts' validators are honest, for which a few are enough


class Place(NamedTuple):
    name: str  # of a WARC file
    offset: int


class Copy(NamedTuple):
    """A URL's last answer, which was a GET's and had the status 200."""

    mime: str
    digest: str
    size: int
    record: Place
    original: Place  # the response that holds the payload, which is `record` unless that is a revisit


@dataclass
class Earlier:
    """Its WARC files are in `folder` or, failing that, are opened by `open_elsewhere`."""

    folder: Path = Path()
    open_elsewhere: Callable[[str], IO[bytes]] | None = None
    copies: dict[str, Copy] = field(default_factory=dict)  # by URL
    unreliable: set[str] = field(default_factory=set)  # see Outcome.unreliable
    _pages: int = 0

    def add(self, url: str, copy: Copy) -> None:
        """Add a URL's copy, in place of any that was added before."""
        self._pages += not is_file_type(copy.mime)
        if is_file_type(copy.mime) or self._pages <= MAX_PAGES:
            self.copies[url] = copy
        else:
            self.copies.pop(url, None)

    def learn_from(self, folder: Path) -> None:
        """Take over the distrust of the capture in a folder. Raises OSError and ValueError."""
        ended = read_outcome(folder)
        if ended:
            self.unreliable.update(ended[0].unreliable)


def earlier_in(folders: Iterable[Path]) -> Earlier:
    """Return what the captures in some folders hold. A revisit counts only if its original is among them."""
    earlier = Earlier()
    entries = []
    for folder in folders:
        earlier.learn_from(folder)
        entries += [(entry, Place(str(folder / entry.filename), entry.offset)) for entry in read_index(folder)]
    responses = {(entry.url, entry.date): place for entry, place in entries if not entry.revisit}
    for entry, place in sorted(entries, key=lambda each: each[0].date):
        original = responses.get((entry.refers_to, entry.refers_to_date)) if entry.revisit else place
        if original and entry.status == 200 and entry.method == "GET" and entry.size:
            earlier.add(entry.url, Copy(entry.mime, entry.digest, entry.size, place, original))
    return earlier
