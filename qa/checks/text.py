"""What a reader would see of an archived page."""

import re
from functools import cached_property

from acquisition.content import read_body, rendering_of
from acquisition.models import Resource
from core.text import printable
from crawler.content.charsets import page_markup
from crawler.content.html import parse_whole
from crawler.content.renderings import Rendering
from crawler.content.text import PageText, page_text

MAX_BYTES = 1_000_000
HTML_TYPES = ("text/html", "application/xhtml+xml")

_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W\d_]{4,30}")
_COMMON = frozenset(
    "about also been contact copyright from have here home homepage index more news only other page privacy read "  # noqa: SIM905
    "reserved rights search site some than that their them then there these they this untitled website welcome were "
    "what when where which will with would your".split()
)


class Reading:
    """A page, parsed when it is first asked about. What a browser showed of it stands in for its own text."""

    def __init__(self, url: str, content_type: str, content: bytes, shown: Rendering | None = None) -> None:
        self.url = url
        self.content = content
        self.markup: str = page_markup(content_type, content)
        self._shown = shown

    @cached_property
    def _parsed(self) -> tuple[PageText, list[tuple[str | None, dict[str, str | None]]]]:
        tree = parse_whole(self.markup)
        title, heading, lines = page_text(tree)
        if self._shown and (text := self._shown.text[:MAX_BYTES]):
            title = self._shown.title
            heading = heading if heading in text else ""
            lines = [line.strip() for line in text.splitlines() if line.strip()]
        elements = [
            (node.tag, node.attributes) for node in tree.css("base, link, img, input, iframe, video, audio, source")
        ]
        return PageText(printable(title)[:200], printable(heading)[:200], lines), elements

    @property
    def is_rendered(self) -> bool:
        return bool(self._shown)

    @property
    def visible(self) -> PageText:
        return self._parsed[0]

    @property
    def title(self) -> str:
        return self.visible.title

    @property
    def heading(self) -> str:
        return self.visible.heading

    @property
    def lines(self) -> list[str]:
        return self.visible.lines

    @cached_property
    def text(self) -> str:
        return self.visible.text

    def elements(self, tag: str) -> list[dict[str, str | None]]:
        """Return the attributes of each element with this tag, which must be one of those that are kept."""
        return [attributes for name, attributes in self._parsed[1] if name == tag]


def read_page(resource: Resource, *, maybe_rendered: bool = False) -> Reading:
    """Return the reading of a page. Raises OSError if its record cannot be read."""
    shown = rendering_of(resource) if maybe_rendered else None
    return Reading(resource.url, *read_body(resource, MAX_BYTES), shown)


def telling_words(text: str) -> list[str]:
    """Return the words that might tell one site from another, each once and in order."""
    distinct = " ".join(dict.fromkeys(text.casefold().split()))
    return [word for word in dict.fromkeys(_WORD.findall(distinct)) if word not in _COMMON]
