"""Telling a notice about cookies from what a page says, once the browser has gone."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.browser.controls import CONSENT, COOKIES, SHORT_LABEL, answers_notice
from crawler.content.text import visible_lines

MAX_EXAMINED = 100  # elements of one page
MAX_LINES = 300  # of one notice, with its settings
CAPTION_WORDS = 4

_NAMES = ("cookie", "consent", "gdpr", "onetrust", "didomi", "cmp")
_BOXES = ", ".join(
    ["dialog", "[role$=dialog]", *(f"[{name}*={word} i]" for name in ("id", "class") for word in _NAMES)]
)
_CONTENT = "html, body, main, article, h1, [role=main]"
_USE = re.compile(
    r"\b(?:(?:we|site|website) (?:\w+ )?uses?\b|use of cookies|verwende|nutz[te]|utili[sz]|usamos|gebruik|używ|använd)",
    re.IGNORECASE,
)
_PRIVACY = re.compile(r"privac|datenschutz|privatsph|confidentialit|vie privée|prywatno", re.IGNORECASE)
_DETAILS = re.compile(
    r"personal data|partners|tracking|analytic|marketing|statistic|functional|(?:learn|read) more|more info|details",
    re.IGNORECASE,
)


def drop_notices(tree: LexborHTMLParser) -> list[str]:
    """Take out the boxes that are named as notices and speak of consent. Return their lines."""
    lines: list[str] = []
    # One box may lie within another, and is still needed to judge that.
    for box in reversed([box for box in tree.css(_BOXES)[:MAX_EXAMINED] if _is_notice(box)]):
        lines += visible_lines(box)
        box.decompose()
    return lines


def without_notices(lines: list[str]) -> list[str]:
    """Drop each line that asks about cookies, with the heading before it and the buttons after it."""
    dropped: set[int] = set()
    for index, line in enumerate(lines):
        if index in dropped or not COOKIES.search(line):
            continue
        end, has_button = _end_of_notice(lines, index)
        if has_button or _USE.search(line):
            has_heading = index > 0 and _is_short(lines[index - 1], SHORT_LABEL) and _is_on_consent(lines[index - 1])
            dropped.update(range(index - has_heading, end))
    return [line for index, line in enumerate(lines) if index not in dropped]


def _is_notice(box: LexborNode) -> bool:
    if box.css_matches(_CONTENT):  # itself, or anything within it
        return False
    lines = visible_lines(box)
    if len(lines) > MAX_LINES or not any(map(CONSENT.search, lines)):
        return False
    return any(answers_notice(each.text() or each.attrs.get("value") or "") for each in box.css("button, a, input"))


def _end_of_notice(lines: list[str], start: int) -> tuple[int, bool]:
    """Return the index of the first line that does not belong to a notice, and whether it had a button."""
    has_button = False
    stop = min(start + MAX_LINES, len(lines))
    for index in range(start + 1, stop):
        line = lines[index]
        is_on_it = _is_on_consent(line) or _DETAILS.search(line)
        if answers_notice(line):
            has_button = True
        elif not is_on_it or (has_button and not _is_short(line, CAPTION_WORDS)):
            return index, has_button
    return stop, has_button


def _is_on_consent(line: str) -> bool:
    return bool(CONSENT.search(line) or _PRIVACY.search(line))


def _is_short(line: str, words: int) -> bool:
    return len(line.split(maxsplit=words)) <= words
