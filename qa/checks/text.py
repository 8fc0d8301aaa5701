"""What a reader would see of an archived page."""

import re
import string
from functools import cached_property
from itertools import filterfalse

from selectolax.lexbor import LexborNode
from w3lib.encoding import html_to_unicode

from acquisition.content import read_body, rendering_of
from acquisition.models import Resource
from core.text import printable
from crawler.content.html import parse_pieces
from crawler.content.renderings import Rendering

MAX_BYTES = 1_000_000
HTML_TYPES = ("text/html", "application/xhtml+xml")

_UNREAD = ["script", "style", "noscript", "template", "svg", "select", "textarea"]
_BLOCKS = re.compile(r"<(?=/?(?:p|div|h[1-6]|li|tr|td|th|dt|dd|br|section|article|nav|footer|header|a)\b)", re.I)
_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CALENDAR = {form for name in f"{_MONTHS} {_DAYS} sept am pm utc gmt".split() for form in (name, name[:3])}
_PUNCTUATION = str.maketrans(string.punctuation, " " * len(string.punctuation))
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d_]{4,30}")
_COMMON = frozenset(
    "about also been contact copyright from have here home homepage index more news only other page privacy read "  # noqa: SIM905
    "reserved rights search site some than that their them then there these they this untitled website welcome were "
    "what when where which will with would your".split()
)


class Reading:
    """A page, parsed when it is first asked about. What a browser showed of it stands in for its own text."""

    def __init__(self, url: str, content_type: str, content: bytes, shown: Rendering | None = None) -> None:
        self.url, self.content, self._shown = url, content, shown
        self.markup: str = html_to_unicode(content_type, content)[1]

    @cached_property
    def _parsed(self) -> tuple[str, str, list[str], list[tuple[str, dict[str, str | None]]]]:
        title = heading = ""
        lines: list[str] = []
        elements: list[tuple[str, dict[str, str | None]]] = []
        for tree in parse_pieces(_BLOCKS.sub("\f<", self.markup)):
            title, heading = title or _text(tree.css_first("title")), heading or _text(tree.css_first("h1, h2"))
            elements += ((node.tag or "", node.attributes) for node in tree.css("base, link, img, input"))
            tree.strip_tags(_UNREAD)
            lines += (" ".join(line.split()) for line in (tree.body.text() if tree.body else "").split("\f"))
        if self._shown and (text := self._shown.text[:MAX_BYTES]):
            title, heading = printable(self._shown.title)[:200], heading if heading in text else ""
            lines = [" ".join(line.split()) for line in text.splitlines()]
        return title, heading, [line for line in lines if line], elements

    @property
    def title(self) -> str:
        return self._parsed[0]

    @property
    def heading(self) -> str:
        return self._parsed[1]

    @property
    def lines(self) -> list[str]:
        return self._parsed[2]

    @cached_property
    def text(self) -> str:
        return " ".join(self.lines)

    def elements(self, tag: str) -> list[dict[str, str | None]]:
        """The attributes of each base, link, img or input."""
        return [attributes for name, attributes in self._parsed[3] if name == tag]


def read_page(resource: Resource, *, maybe_rendered: bool = False) -> Reading:
    """Return the reading of a page. Raises OSError if its record cannot be read."""
    shown = rendering_of(resource) if maybe_rendered else None
    return Reading(resource.url, *read_body(resource, MAX_BYTES), shown)


def steady_text(text: str) -> str:
    """Without the dates, times, counters and tokens that change when nothing has."""
    words = text.translate(_PUNCTUATION).split()
    passing = {word for word in set(words) if word.lower() in _CALENDAR or _DIGIT.search(word)}
    return " ".join(filterfalse(passing.__contains__, words))


def telling_words(text: str) -> list[str]:
    """Each once, in order."""
    distinct = " ".join(dict.fromkeys(text.casefold().split()))
    return [word for word in dict.fromkeys(_WORD.findall(distinct)) if word not in _COMMON]


def _text(node: LexborNode | None) -> str:
    return printable(" ".join(node.text().split()))[:200] if node else ""
