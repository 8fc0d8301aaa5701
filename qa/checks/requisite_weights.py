"""What kind of thing a requisite is, and how much a page loses without it."""

import re
from dataclasses import dataclass

from crawler.urls import resolve
from qa.checks.evidence import IndexRow
from qa.checks.text import Reading
from qa.models import Kind

PAGE_WEIGHT = 5.0  # of its own text, which is there
INDIRECT = 0.25  # a stylesheet names many pictures and fonts that a given page never uses
LARGE_BYTES, ICON_BYTES = 30_000, 1500
LARGE_PIXELS, ICON_PIXELS = 300, 48

WEIGHTS: dict[str, float] = {
    Kind.STYLESHEET: 10,
    Kind.LARGE_IMAGE: 6,
    Kind.MEDIA: 4,
    Kind.FRAME: 3,
    Kind.IMAGE: 2,
    Kind.SCRIPT: 2,
    Kind.FONT: 1,
    Kind.OTHER: 1,
    Kind.ICON: 0.2,
    Kind.TRACKER: 0,
}

_TRACKER = re.compile(
    r"google-analytics\.|googletagmanager\.|googlesyndication\.|googleadservices\.|doubleclick\.|connect\.facebook\."
    r"|facebook\.com/tr\b|scorecardresearch\.|quantserve\.|hotjar\.|statcounter\.|cloudflareinsights\.|clarity\.ms"
    r"|//(stats|analytics|pixel|ads?|metrics)\.|/(matomo|piwik|analytics|gtag|gtm|ga|beacon|pixel|track(er|ing)?"
    r"|collect|counter)(\.\w+|/js)?(\?|$)"
)
_FONTS = re.compile(r"//(fonts\.[^/]+|use\.typekit\.net|(use|kit)\.fontawesome\.com)/")
_SMALL = re.compile(r"icon|sprite|spacer|bullet|emoji|blank\.|1x1|gravatar")
_LARGE = re.compile(r"hero|banner|header|masthead|cover|photo|large|background|portrait|[3-9]\d\dx\d{3}|\d{4}x\d{3}")
_STYLES = re.compile(r"/(css2?|styles?|stylesheets?)(\.php|\.aspx?)?(\?|$)|[?&](type|only)=(css|styles)|\.css\b")
_BY_ENDING = {
    ending: kind
    for kind, endings in {
        Kind.STYLESHEET: "css",
        Kind.SCRIPT: "js mjs",
        Kind.IMAGE: "jpg jpeg png gif webp avif svg bmp",
        Kind.ICON: "ico cur webmanifest",
        Kind.FONT: "woff woff2 ttf otf eot",
        Kind.MEDIA: "mp4 webm mp3 ogg m4a m4v ogv m3u8 mpd mov swf wav",
        Kind.FRAME: "html htm",
    }.items()
    for ending in endings.split()
}
_BY_TYPE = {
    "text/css": Kind.STYLESHEET,
    "image/": Kind.IMAGE,
    "script": Kind.SCRIPT,
    "font": Kind.FONT,
    "video/": Kind.MEDIA,
    "audio/": Kind.MEDIA,
    "mpegurl": Kind.MEDIA,
    "dash+xml": Kind.MEDIA,
    "html": Kind.FRAME,
}


@dataclass(slots=True, eq=False)
class Requisite:
    url: str
    end: str  # of its redirects
    referrer: str
    kind: Kind
    weight: float
    is_obtained: bool
    page_count: int = 0  # kept for the missing ones alone


def declared_kinds(page: Reading) -> dict[str, Kind]:
    """Return the kinds that a page's markup gives its embedded files, which is all that is known of missing ones."""
    base = resolve(page.url, next((each.get("href") or "" for each in page.elements("base")), "")) or page.url
    kinds = {}
    for link in page.elements("link"):
        relation = (link.get("rel") or "").lower()
        if "stylesheet" in relation:
            is_spare = "alternate" in relation or (link.get("media") or "").strip().lower() == "print"
            kinds[link.get("href")] = Kind.OTHER if is_spare else Kind.STYLESHEET
        elif "icon" in relation:
            kinds[link.get("href")] = Kind.ICON
    for image in page.elements("img"):
        given = (image.get("width") or "", image.get("height") or "")
        sides = [side for side in given if side.isdecimal() and len(side) < 6]
        kinds[image.get("src")] = _by_pixels(max(map(int, sides))) if sides else Kind.IMAGE
    for tag, kind in (("iframe", Kind.FRAME), ("video", Kind.MEDIA), ("audio", Kind.MEDIA), ("source", Kind.MEDIA)):
        kinds.update((each.get("src"), kind) for each in page.elements(tag))
    return {url: kind for reference, kind in kinds.items() if reference and (url := resolve(base, reference))}


def kind_of(url: str, row: IndexRow | None, declared: Kind | None) -> Kind:
    """Return an embedded file's kind. `row` is what came back for it, if that was a file."""
    address = url.lower()
    if _TRACKER.search(address):
        return Kind.TRACKER
    if _FONTS.search(address):
        return Kind.FONT
    if declared and declared != Kind.IMAGE:
        return declared
    kind = declared or _BY_ENDING.get(address.partition("?")[0].rpartition(".")[2])
    if not kind and row:
        kind = next((kind for mark, kind in _BY_TYPE.items() if mark in row.mime), None)
    if kind != Kind.IMAGE:
        return kind or (Kind.STYLESHEET if _STYLES.search(address) else Kind.OTHER)
    if row and not row.is_html:
        return _image_kind(is_small=row.size < ICON_BYTES, is_large=row.size >= LARGE_BYTES)
    path = address.split("/", 3)[-1]
    return _image_kind(is_small=_SMALL.search(path), is_large=_LARGE.search(path))


def _by_pixels(side: int) -> Kind:
    return Kind.TRACKER if side <= 1 else _image_kind(is_small=side <= ICON_PIXELS, is_large=side >= LARGE_PIXELS)


def _image_kind(*, is_small: object, is_large: object) -> Kind:
    if is_small:
        return Kind.ICON
    return Kind.LARGE_IMAGE if is_large else Kind.IMAGE
