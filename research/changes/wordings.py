"""Reading what a page says, for comparison with its other versions."""

import json
import zlib
from collections.abc import Sequence

from acquisition.content import read_body, rendering_of
from acquisition.index.renderings import imported_text
from acquisition.models import Resource
from catalog.fulltext.extraction import MAX_HTML_BYTES, MAX_TITLE, content_of
from catalog.fulltext.words import EDITION, spaced, tidy
from crawler.content.differences import sentences_of, words_of
from crawler.content.html import parse_html
from crawler.content.media_types import SNIFFED_BYTES, real_type
from crawler.content.menus import drop_menus, without_labels
from crawler.content.renderings import Rendering
from crawler.content.text import title_of, visible_lines
from crawler.urls import host_of, without_www
from research.changes.pages import checksum_of
from research.models import Wording

THIN_WORDS = 30  # with fewer of its own, a page is read as a browser showed it
SHELL_WORDS = 8  # with fewer, and scripts, nothing is known of what it said


def read_wording(resource: Resource, source: str, *, maybe_rendered: bool) -> tuple[Wording | None, bool]:
    """Return an unsaved wording, or None if the text is unknown, and whether a browser showed it. May raise OSError.

    A page's own text goes first, since not every capture renders it. The wording keeps `source` only if every capture
    of this payload must say the same.
    """
    if "pdf" in resource.mime:
        title, text, *_rest = content_of(resource)
        return (_wording(title, [text], source=source) if text else None), False
    content_type, content = read_body(resource, MAX_HTML_BYTES)
    if "html" not in real_type(resource.mime, content[:SNIFFED_BYTES]):
        return None, False
    tree = parse_html(content_type, content)
    has_scripts = bool(tree.css_first("script"))
    drop_menus(tree, without_www(host_of(resource.url)))
    title = title_of(tree)
    lines = visible_lines(tree.body)
    count = _few_words(lines)
    is_thin = has_scripts and count < THIN_WORDS
    if is_thin and maybe_rendered:
        rendering = rendering_of(resource) or Rendering(*imported_text(resource))
        shown = without_labels(rendering.text[:MAX_HTML_BYTES].splitlines(), rendering.menus)
        if _few_words(shown) > 2 * count:
            return _wording(rendering.title or title, shown, menus=rendering.menus), True
    if has_scripts and count < SHELL_WORDS:
        return None, False
    return _wording(title, lines, source="" if is_thin else source, is_cut=len(content) >= MAX_HTML_BYTES), False


def _few_words(lines: list[str]) -> int:
    """Return the number of words, which is exact only if it is small."""
    return len(words_of(" ".join(lines)[:5000]))


def _wording(
    title: str, lines: list[str], *, source: str = "", menus: Sequence[str] = (), is_cut: bool = False
) -> Wording:
    title = tidy(title[:MAX_TITLE])
    tidied = ("\t".join(map(tidy, line.split("\t"))) for line in [title, *lines])
    sentences, is_too_long = sentences_of(tidied)
    return Wording(
        checksum=checksum_of(title, sentences, *menus),
        source=source,
        menus=list(menus),
        title=title,
        is_cut=is_cut or is_too_long,
        packed=zlib.compress(json.dumps(sentences, ensure_ascii=False).encode(), 3),
        words=spaced(" ".join(sentences)),
        edition=EDITION,
    )


def fold_again() -> bool:
    """Fold a few wordings that an earlier release folded otherwise. Return whether there were any."""
    outdated = list(Wording.objects.filter(edition__lt=EDITION).only("packed")[:50])
    for wording in outdated:
        Wording.objects.filter(pk=wording.pk).update(words=spaced(" ".join(wording.sentences)), edition=EDITION)
    return bool(outdated)
