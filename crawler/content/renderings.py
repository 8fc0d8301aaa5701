"""What a browser showed of a page, kept in the WARC file right behind the page's own records.

They are resource records, named as Browsertrix names them. Since they are found by their place, they need no index.
Other tools put theirs anywhere, so an import lists those.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

TEXT, PICTURE = "urn:text:", "urn:view:"
# How the targets begin, the best first. Browsertrix writes the others with "urn:", and brozzler those without.
LISTED_TEXT = "urn:pageText:"  # ours for an entry of a WACZ's list of pages, which is kept as JSON
TEXTS = ("urn:textFinal:", TEXT, LISTED_TEXT)
PICTURES = (PICTURE, "urn:fullPageFinal:", "urn:fullPage:", "screenshot:", "urn:thumbnail:", "thumbnail:")
FURTHER_VIEWS = "\f"  # in a text, this comes before that of the routes that have no address of their own
MENUS = "\x1d"  # and this before the labels of its menus, which come last

_FAILURE = re.compile(rb"^annotation: render-(?:timeout|failed)\r", re.MULTILINE)
_FIELDS_READ = 16_384  # bytes of a metadata record, whose annotations come before its links


class Rendering(NamedTuple):
    title: str
    text: str
    picture: bytes = b""  # the first screenful as JPEG, of the entry page and of a sample of the others
    menus: tuple[str, ...] = ()  # their labels, and the lines of a notice about cookies. All are in the text too
    is_broken_off: bool = False  # the browser failed or ran out of time, so the text may lack much

    def records(self, url: str) -> Iterator[tuple[str, str, bytes]]:
        """Yield the target, type and content of each record."""
        text = f"{self.title}\n{self.text}".replace(MENUS, " ")
        if self.menus:
            text += MENUS + "\n".join(self.menus)
        yield TEXT + url, "text/plain; charset=utf-8", text.encode(errors="replace")
        if self.picture:
            yield PICTURE + url, "image/jpeg", self.picture


def page_of(target: str) -> str:
    """Return the URL of the page that a record shows, given its WARC-Target-URI; "" for any other record."""
    kind = kind_of(target)
    return target[len(kind) :] if kind else ""


def kind_of(target: str) -> str:
    """Return the one of TEXTS and PICTURES with which a record's target begins, or ""."""
    return next((kind for kind in (*TEXTS, *PICTURES) if target.startswith(kind)), "")


def read_rendering(records: Iterable[Any], url: str) -> Rendering | None:
    """Read a page's rendering from warcio's records, beginning with the one that follows the page's response."""
    found = {}
    is_broken_off = False
    for record in records:
        target = record.rec_headers.get_header("WARC-Target-URI", "")
        if page_of(target) == url:
            found[target] = record.raw_stream.read()
        elif target != url or record.rec_type not in ("request", "metadata"):
            break
        elif record.rec_type == "metadata":
            is_broken_off = bool(_FAILURE.search(record.raw_stream.read(_FIELDS_READ)))
    if not found:
        return None
    title, _, text = found.get(TEXT + url, b"").decode(errors="replace").partition("\n")
    text, _, menus = text.partition(MENUS)
    return Rendering(title, text, found.get(PICTURE + url, b""), tuple(menus.splitlines()), is_broken_off)
