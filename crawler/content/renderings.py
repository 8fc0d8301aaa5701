"""What a browser showed of a page, kept in the WARC file right behind the page's own records.

They are resource records, named as Browsertrix names them. Since they are found by their place, they need no index.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

TEXT, PICTURE = "urn:text:", "urn:view:"
FURTHER_VIEWS = "\f"  # in a text, this comes before that of the routes that have no address of their own


class Rendering(NamedTuple):
    title: str
    text: str
    picture: bytes = b""  # the first screenful as JPEG, of the entry page and of a sample of the others

    def records(self, url: str) -> Iterator[tuple[str, str, bytes]]:
        """Yield the target, type and content of each record."""
        yield TEXT + url, "text/plain; charset=utf-8", f"{self.title}\n{self.text}".encode(errors="replace")
        if self.picture:
            yield PICTURE + url, "image/jpeg", self.picture


def page_of(target: str) -> str:
    """Return the URL of the page that a record shows, given its WARC-Target-URI; "" for any other record."""
    return target.split(":", 2)[2] if target.startswith((TEXT, PICTURE)) else ""


def read_rendering(records: Iterable[Any], url: str) -> Rendering | None:
    """Read a page's rendering from warcio's records, beginning with the one that follows the page's response."""
    found = {}
    for record in records:
        target = record.rec_headers.get_header("WARC-Target-URI", "")
        if page_of(target) == url:
            found[target] = record.raw_stream.read()
        elif target != url or record.rec_type not in ("request", "metadata"):
            break
    if not found:
        return None
    title, _, text = found.get(TEXT + url, b"").decode(errors="replace").partition("\n")
    return Rendering(title, text, found.get(PICTURE + url, b""))
