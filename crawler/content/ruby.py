"""Ruby: the readings that are printed above words, chiefly in Japanese and Chinese."""

import re

from selectolax.lexbor import LexborHTMLParser

from crawler.content.text import RUBY_NOTES, visible_lines

MAX_ANNOTATED = 2000  # different words of one page


def readings_in(tree: LexborHTMLParser) -> list[str]:
    """Return the reading of each annotated word."""
    readings = ("".join(note.text(strip=True) for note in ruby.css("rt")) for ruby in tree.css("ruby:not(ruby ruby)"))
    return list(dict.fromkeys(filter(None, readings)))


def without_readings(shown: str, tree: LexborHTMLParser) -> str:
    """Take a page's readings out of the text that a browser gave for it, where they stand in the middle of words."""
    bases: dict[str, str] = {}
    for ruby in tree.css("ruby:not(ruby ruby)"):
        base = "".join(visible_lines(ruby, RUBY_NOTES))
        annotated = "".join(visible_lines(ruby, {"rp"}))
        if base and len(bases) < MAX_ANNOTATED:
            bases[annotated] = base
    if not bases:
        return shown
    pattern = "|".join(map(re.escape, sorted(bases, key=len, reverse=True)))
    return re.sub(pattern, lambda found: bases[found[0]], shown)
