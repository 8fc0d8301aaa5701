"""Reading what a page says, for comparison with its other versions."""

import json
import zlib
from collections.abc import Sequence
from itertools import groupby

from acquisition.content import read_body
from acquisition.models import Resource
from catalog.fulltext.extraction import MAX_HTML_BYTES, MAX_TITLE, content_of
from catalog.fulltext.words import EDITION, spaced, tidy
from crawler.browser.notices import drop_notices, without_notices
from crawler.content.differences import Room, words_of
from crawler.content.html import parse_html
from crawler.content.media_types import SNIFFED_BYTES, real_type
from crawler.content.menus import drop_menus
from crawler.content.renderings import Rendering
from crawler.content.text import title_of, visible_lines
from crawler.urls import host_of, without_www
from research.changes.additions import merged, unsent_lines
from research.changes.pages import checksum_of
from research.models import Wording

SHELL_WORDS = 8  # with fewer, and scripts, only a browser can tell what a page said

Basis = Wording.Basis


def read_wording(resource: Resource, source: str, rendering: Rendering | None) -> tuple[Wording | None, bool]:
    """Return an unsaved wording, or None if the text is unknown, and whether the rendering went into it.

    The wording keeps `source` only if the payload alone gave it. May raise OSError.
    """
    if "pdf" in resource.mime:
        title, text, *_rest = content_of(resource)
        return (_wording(Basis.PLAIN, title, [(title, False), (text, False)], source=source) if text else None), False
    content_type, content = read_body(resource, MAX_HTML_BYTES)
    if "html" not in real_type(resource.mime, content[:SNIFFED_BYTES]):
        return None, False
    tree = parse_html(content_type, content)
    is_cut = len(content) >= MAX_HTML_BYTES
    has_scripts = bool(tree.css_first("script, body[onload]"))
    unsent = unsent_lines(rendering, tree) if rendering and has_scripts else set()
    drop_notices(tree)
    drop_menus(tree, without_www(host_of(resource.url)))
    title = title_of(tree)
    sent = without_notices(visible_lines(tree.body))
    is_shell = has_scripts and _few_words(sent) < SHELL_WORDS
    if not (rendering and has_scripts):
        if is_shell:
            return None, False
        lines = [(line, False) for line in (title, *sent)]
        basis = Basis.PARTIAL if has_scripts else Basis.PLAIN
        return _wording(basis, title, lines, source=source, is_cut=is_cut), False
    lines = merged(sent, rendering, unsent)
    shown_title = rendering.title or title
    if is_shell:
        if _few_words([line for line, is_added in lines if is_added]) <= _few_words(sent):
            return None, False
        return _wording(Basis.SHELL, shown_title, [(shown_title, False), *lines], menus=rendering.menus), True
    basis = Basis.PARTIAL if rendering.is_broken_off else Basis.RENDERED
    lines = [(title, False), (shown_title, True), *lines]
    return _wording(basis, shown_title, lines, menus=rendering.menus, is_cut=is_cut), True


def _few_words(lines: list[str]) -> int:
    """Return the number of words, which is exact only if it is small."""
    return len(words_of(" ".join(lines)[:5000]))


def _wording(
    basis: str,
    title: str,
    lines: list[tuple[str, bool]],
    *,
    source: str = "",
    menus: Sequence[str] = (),
    is_cut: bool = False,
) -> Wording:
    """Each of the lines comes with whether a script added it. The first is a title."""
    title = tidy(title[:MAX_TITLE])
    lines = [(lines[0][0][:MAX_TITLE], False), *lines[1:]]
    marked, is_too_long = _sentences_in(lines)
    sentences = [sentence for sentence, _is_added in marked]
    scripted = [index for index, (_sentence, is_added) in enumerate(marked) if is_added]
    wording = Wording(
        checksum=checksum_of(str(basis), title, sentences, scripted, *menus),
        source=source,
        basis=basis,
        scripted=scripted,
        menus=list(menus),
        title=title,
        is_cut=is_cut or is_too_long,
        packed=zlib.compress(json.dumps(sentences, ensure_ascii=False).encode(), 3),
    )
    _fold(wording, sentences)
    return wording


def _sentences_in(lines: list[tuple[str, bool]]) -> tuple[list[tuple[str, bool]], bool]:
    """Cut marked lines into marked sentences, and say whether any were left out.

    The sent ones are the same with added ones as without, so each kind has the limits to itself.
    """
    marked: list[tuple[str, bool]] = []
    rooms = {is_added: Room() for is_added in (False, True)}
    for is_added, run in groupby(lines, lambda line: line[1]):
        tidied = ("\t".join(map(tidy, line.split("\t"))) for line, _is_added in run)
        marked += [(sentence, is_added) for sentence in rooms[is_added].sentences_of(tidied)]
    sent = {sentence for sentence, is_added in marked if not is_added}
    # A script may have filled in one word of a paragraph.
    marked = [(sentence, is_added) for sentence, is_added in marked if not (is_added and sentence in sent)]
    return marked, any(room.is_exceeded for room in rooms.values())


def _fold(wording: Wording, sentences: list[str]) -> None:
    scripted = [] if wording.basis == Basis.SHELL else [sentences[index] for index in wording.scripted]
    wording.words = spaced(" ".join(sentences))
    wording.scripted_words = spaced(" ".join(scripted)) if scripted else ""
    wording.edition = EDITION


def fold_again() -> bool:
    """Fold a few wordings that an earlier release folded otherwise. Return whether there were any."""
    outdated = list(Wording.objects.filter(edition__lt=EDITION).only("packed", "basis", "scripted")[:50])
    for wording in outdated:
        _fold(wording, wording.sentences)
    Wording.objects.bulk_update(outdated, ["words", "scripted_words", "edition"])
    return bool(outdated)
