"""When a page was first published, by such evidence as it leaves."""

import re
from calendar import monthrange
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from django.utils import timezone
from django.utils.translation import gettext as _

from appraisal.sources.posts import moment_in
from crawler.content.html import parse_pieces
from crawler.urls import target_of

FIRST_YEAR = 1993

_IN_ADDRESS = re.compile(
    r"(?<![\dA-Za-z])((?:19|20)\d\d)(?:[-/](0[1-9]|1[0-2]|[1-9](?=/))(?:[-/]([0-3]?\d))?|(0[1-9]|1[0-2])([0-3]\d))(?![\dA-Za-z])"
)
_COPYRIGHT = re.compile(r"(?:©|&copy;|&#169;|\(c\)|copyright)[\s:©]{0,5}((?:19|20)\d\d)\b", re.IGNORECASE)
_STATED = re.compile(r'"date(?:Published|Created)"\s*:\s*"([^"]{8,40})"')
_META = (
    "meta:is([property='article:published_time'], [itemprop=datePublished], [name=date i], [name='dc.date' i], "
    "[name='dcterms.created' i], [name='dcterms.issued' i], [name=citation_publication_date], [name=pubdate i])"
)


class Clue(NamedTuple):
    day: str  # as 2026-11-03
    text: str
    weight: str  # stated: by the page, as its date; witnessed: it existed by then; hint: weaker than either


def span_in_address(url: str) -> tuple[date, date] | None:
    """Return the first and last day that an address such as /2026/11/ may stand for."""
    if found := _IN_ADDRESS.search(target_of(url).partition("?")[0]):
        year = int(found[1])
        month = int(found[2] or found[4])
        day = found[3] or found[5]
        with suppress(ValueError):
            first = date(year, month, int(day or 1))
            return first, first if day else first.replace(day=monthrange(year, month)[1])
    return None


def published_on(url: str, html: str) -> date | None:
    """Return the page's date of publication, or None if it gives none."""
    span = span_in_address(url)
    return _stated(html) or (span[0] if span else _in_text(html))


def clues_in(url: str, html: str, last_modified: str) -> Iterator[Clue]:
    if day := _stated(html):
        yield clue(day, _("The page's metadata gives this as its date of publication."), "stated")
    elif day := _in_text(html):
        yield clue(day, _("The page shows this date."), "hint")
    if span := span_in_address(url):
        yield clue(span[0], _("The date is part of its address."), "stated")
    years = [year for year in map(int, _COPYRIGHT.findall(html)) if FIRST_YEAR <= year <= timezone.now().year]
    if years:
        text = _("Its copyright notice begins with %d, which may be the year of the site and not of the page.")
        yield clue(date(min(years), 1, 1), text % min(years), "hint")
    if at := moment_in(last_modified):
        yield clue(at.date(), _("The server says that it last changed on this day."))


def clue(day: date, text: str, weight: str = "witnessed") -> Clue:
    return Clue(day.isoformat(), text, weight)


def estimate(clues: list[Clue]) -> tuple[date | None, list[Clue]]:
    """Return the earliest day that a strong clue gives, and the possible clues in order. Today shows nothing."""
    today = timezone.localdate().isoformat()
    possible = sorted(one for one in clues if f"{FIRST_YEAR}" <= one.day <= today)
    telling = [one for one in possible if one.weight == "stated" or one.day < today]
    best = next((one for one in telling if one.weight != "hint"), telling[0] if telling else None)
    return best and date.fromisoformat(best.day), possible


def _stated(html: str) -> date | None:
    metas = next(parse_pieces(html)).css(_META)
    texts = [*(meta.attributes.get("content") or "" for meta in metas), *_STATED.findall(html)[:1]]
    # The day in the page's own zone, which is the one that its readers saw.
    moments = (moment_in(text[:10]) or moment_in(text) for text in texts)
    return next((at.date() for at in moments if at), None)


def _in_text(html: str) -> date | None:
    if not re.search(r"(?:19|20)\d\d", html):
        return None
    from htmldate import find_date  # slow to load

    # Text that begins like an address would be fetched by the library.
    found = find_date(f"<html>{html}", original_date=True, extensive_search=False)
    return date.fromisoformat(found) if found else None
