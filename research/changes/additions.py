"""What a page's scripts added to its text: the lines that a browser showed, and that the page was not sent with."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from selectolax.lexbor import LexborHTMLParser

from acquisition.content import rendering_of
from acquisition.index.renderings import imported_text
from acquisition.models import Capture, Resource
from catalog.fulltext.extraction import MAX_HTML_BYTES
from crawler.browser.notices import without_notices
from crawler.content import ruby
from crawler.content.menus import MAX_LABEL_LETTERS, MAX_LABEL_WORDS, MIN_LINKS, letters_of, without_labels
from crawler.content.renderings import Rendering
from crawler.content.text import NOT_TEXT, visible_lines
from crawler.warc.reader import DamagedRecordError

SAMPLED_PAGES = 20  # of a capture, in which its menus are looked for

_PROSE = re.compile(r"[.!?:。]$|\d")
_PATH_WORD = re.compile(r"[a-z]{4,}")


class Shown:
    """What a browser showed of one capture's pages."""

    def __init__(self, capture: Capture) -> None:
        self._capture = capture

    def of(self, page: Resource) -> Rendering | None:
        """Return a page's rendering, if it has one, with its menus even if none were noted. May raise OSError."""
        rendering = _rendering(page)
        if rendering and not rendering.menus:
            return rendering._replace(menus=self._menus_in(_lines_of(rendering)))
        return rendering

    def _menus_in(self, lines: list[str]) -> tuple[str, ...]:
        """Return the rows of labels that other pages have too, and such lines as name several of the site's pages."""
        labels = []
        for is_label, run in groupby(lines, lambda line: line in self._common and _may_be_label(line)):
            row = list(run)
            if is_label and len(row) >= MIN_LINKS:
                labels += row
            else:
                labels += [line for line in row if line in self._common and self._names_pages(line)]
        return tuple(dict.fromkeys(labels))

    def _names_pages(self, line: str) -> bool:
        letters = letters_of(line)
        named = sum(len(word) for word in self._path_words if word in letters)
        return 2 * named >= len(letters) > max(map(len, self._path_words), default=0)

    @cached_property
    def _sample(self) -> list[Resource]:
        pages = self._capture.resources.filter(status=200, mime="text/html", method="GET")
        return list(pages.select_related("file").order_by("pk")[:SAMPLED_PAGES])

    @cached_property
    def _path_words(self) -> set[str]:
        return {word for page in self._sample for word in _PATH_WORD.findall(page.key.partition(")")[2])} | {"home"}

    @cached_property
    def _common(self) -> set[str]:
        """Return the short lines that most of the sample's different pages have."""
        texts = set()
        for page in self._sample:
            with suppress(DamagedRecordError):
                if rendering := _rendering(page):
                    texts.add(frozenset(_lines_of(rendering)))
        counts = Counter(line for text in texts for line in text if len(line) <= MAX_LABEL_LETTERS)
        return {line for line, count in counts.items() if count > max(len(texts) / 2, 1) and not _PROSE.search(line)}


def unsent_lines(rendering: Rendering, tree: LexborHTMLParser) -> set[str]:
    """Return the lines that are not made of the page's own text. Call it while the tree still has its menus."""
    pieces = [*visible_lines(tree.body), *ruby.readings_in(tree)]
    for node in tree.root.traverse(include_text=True) if tree.root else ():
        if node.is_text_node and node.parent and node.parent.tag not in (*NOT_TEXT, "title", "noscript"):
            pieces += (node.text_content or "").splitlines()
    lines = [line for line in _lines_of(rendering) if letters_of(line)]
    # Readings stand in the middle of words, in a rendering from before they were set apart.
    plain = dict(zip(lines, ruby.without_readings("\n".join(lines), tree).split("\n"), strict=False))
    unsent = set(without_labels(without_labels(list(plain.values()), pieces), rendering.menus))
    return {line for line in lines if plain.get(line) in unsent}


def merged(sent: list[str], rendering: Rendering, unsent: set[str]) -> list[tuple[str, bool]]:
    """Return a page's lines with the added ones in their places, and for each whether it is added."""
    places = {letters_of(line): index for index, line in enumerate(sent)}
    added_after = defaultdict(list)
    place = -1
    for line in without_notices(_lines_of(rendering)):
        if line in unsent:
            added_after[place].append((line, True))
        else:
            place = places.get(letters_of(line), place)
    lines = added_after[-1]
    for index, line in enumerate(sent):
        lines += [(line, False), *added_after[index]]
    return lines


def _rendering(page: Resource) -> Rendering | None:
    rendering = rendering_of(page) or (Rendering(*imported_text(page)) if page.file.source_id else None)
    return rendering if rendering and rendering.text.strip() else None


def _lines_of(rendering: Rendering) -> list[str]:
    return list(filter(None, map(str.strip, rendering.text[:MAX_HTML_BYTES].splitlines())))


def _may_be_label(line: str) -> bool:
    return len(line.split()) <= MAX_LABEL_WORDS
