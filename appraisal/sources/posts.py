"""Posts, and the links in them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from html import unescape
from typing import Any, NamedTuple

from dateutil import parser

from acquisition.links.site_matching import unwrapped
from core.text import folded, printable
from crawler.content.html import parse_pieces
from crawler.urls import MAX_SEED_LENGTH, resolve

MAX_TEXT = 2000  # of a post, kept and matched against keywords
MAX_READ = 100_000
MAX_LINKS = 50  # in one post

_URL = re.compile(
    r"(?:https?://|(?<![\w.@/-])www\.|(?<![\w.@/-])(?:bit\.ly|t\.co|ow\.ly|tinyurl\.com)/)[^\s<>\"“”|]+", re.I
)
_MARKUP = re.compile(r"<(?:a|p|br|div|span|img|b|i|ul|ol)\b[^<>]*>", re.IGNORECASE)
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|mc_[ce]id|igshid|ocid|cmpid|ref_src)=", re.IGNORECASE)
_SECONDS = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?")
_SERIAL = re.compile(r"[3-5]\d{4}(?:[.,]\d+)?")  # a spreadsheet's count of days
_SERIAL_START = datetime(1899, 12, 30, tzinfo=UTC)
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_DEFAULTS = (datetime(1970, 1, 1, tzinfo=UTC), datetime(1972, 3, 3, tzinfo=UTC))


class Post(NamedTuple):
    author: str  # empty if it is not known
    at: datetime | None
    text: str
    links: list[str]
    title: str = ""  # of its first link


class Keywords:
    """Words and phrases, of which a text needs one, and others that rule it out. Each matches a word's beginning."""

    def __init__(self, typed: str) -> None:
        terms = [term.strip() for term in re.split(r"[,;\n]", typed)]
        self._wanted = _pattern(term for term in terms if not term.startswith("-"))
        self._unwanted = _pattern(term[1:] for term in terms if term.startswith("-"))

    def match(self, *texts: str) -> bool:
        if not (self._wanted or self._unwanted):
            return True
        text = _plain(" ".join(texts))
        if self._unwanted and self._unwanted.search(text):
            return False
        return not self._wanted or bool(self._wanted.search(text))


def clean_link(text: str, base: str = "") -> str | None:
    """Remove wrappers and tracking parameters, so that every share of a page gives one address."""
    if not (url := resolve(base or text, text)):
        return None
    address, _mark, query = unwrapped(url).partition("?")
    kept = "&".join(part for part in query.split("&") if part and not _TRACKING.match(part))
    url = f"{address}?{kept}" if kept else address
    return url if len(url) <= MAX_SEED_LENGTH else None


def text_and_links(body: str, base: str = "") -> tuple[str, list[str]]:
    """Return the text and the links of plain text or HTML. Hashtags and mentions of people are not links."""
    body, links = printable(body[:MAX_READ]), []
    if _MARKUP.search(body):
        tree = next(parse_pieces(body))
        for anchor in tree.css("a[href]"):
            kinds = f"{anchor.attrs.get('class')} {anchor.attrs.get('rel')}".split()
            words = anchor.text().strip()
            if not words.startswith(("#", "@")) and not {"mention", "hashtag", "tag"}.intersection(kinds):
                links.append(clean_link(anchor.attrs.get("href") or "", base))
        for node in tree.css("p, br, div, li"):
            node.insert_after(" ")
        text = tree.text()
        tree.strip_tags(["a"])  # whose words may be a link cut short
        bare = tree.text()
    else:
        text = bare = body.replace("&amp;", "&") if "://" in body else unescape(body)
    links += [clean_link(url if "://" in url else f"http://{url}") for url in map(_trimmed, _URL.findall(bare)) if url]
    return " ".join(text.split())[:MAX_TEXT], list(dict.fromkeys(filter(None, links)))[:MAX_LINKS]


def moment_in(text: str, *, day_first: bool = False) -> datetime | None:
    """Parse a date and time in any usual form. A time with no zone is taken as UTC."""
    text = text.strip()
    if not text or len(text) > 60:
        return None
    if seconds := _SECONDS.fullmatch(text):
        return datetime.fromtimestamp(int(seconds[1]), UTC)
    if _SERIAL.fullmatch(text):
        return _SERIAL_START + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    try:
        try:
            at = datetime.fromisoformat(text)
        except ValueError:
            options: dict[str, Any] = {"dayfirst": day_first and not text[:4].isdecimal(), "tzinfos": _offset}
            at, other = (parser.parse(text, default=default, **options) for default in _DEFAULTS)
            if at != other:  # the parser has filled in a missing part of the date
                return None
        at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        return None
    return at if at.year >= 1990 else None


def _offset(name: str | None, seconds: int | None) -> int:
    return seconds if seconds is not None else _ZONES.get(name or "", 0) * 3600


def _trimmed(url: str) -> str:
    """Strip the punctuation of the sentence from a URL's end. Return "" for one that was cut short."""
    if url.endswith("…") or (url.endswith("...") and url.count("/") > 2 and "-" in url):
        return ""
    while url[-1] in ".,;:!?'’*]}" or (url[-1] == ")" and url.count(")") > url.count("(")):
        url = url[:-1]
    return url


def _plain(text: str) -> str:
    return " ".join(re.split(r"[\W_]+", folded(text))).strip()


def _pattern(terms: Iterable[str]) -> re.Pattern[str] | None:
    """Compile a pattern for any of the terms, in which “river flood” also finds #RiverFlood."""
    phrases = [phrase.replace(" ", " ?") for phrase in map(_plain, terms) if phrase]
    return re.compile("|".join(rf"\b{one}" if one.isascii() else one for one in phrases)) if phrases else None
