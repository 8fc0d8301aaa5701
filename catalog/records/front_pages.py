"""What a site's captured front page says of itself, and whether that is worth repeating."""

import logging
import re
from collections.abc import Iterable

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Abs

from access.policy.rules import DaysBetween
from acquisition.content import read_body
from acquisition.models import Capture, Resource
from catalog.fulltext.extraction import FEED_TYPES, UNTYPED
from catalog.models import Record
from catalog.models.records import MAX_TITLE
from catalog.records.headings import one_line
from catalog.records.languages import code_for_tag
from core.text import folded
from crawler.content import feeds
from crawler.content.html import Description, describe
from crawler.content.parking import parked_sign
from crawler.content.text import PageText
from crawler.surt import url_key

HEAD_BYTES = 256 * 1024
MAX_DESCRIPTION = 2000
NO_PAGE = Description("", "", "")

_EMPTY_WORDS = re.compile(
    r"\d+|a|the|to|of|my|our|no|new|official|main|front|start|default|blank|home|homepage|index|untitled|welcome"
    r"|title|page|document|web|site|website|webpage|blog|frame|frameset|frames|html?|php|aspx?|loading|redirect(ing)?"
    r"|error|forbidden|login|startseite|willkommen|accueil|bienvenue|inicio|bienvenidos?|pagina|principal|sans|titre"
)
_STOCK_TITLE = re.compile(
    r"index of /.*|(\d{3} )?(page |file )?not found\b.*|40[134]\b\W+(error|forbidden|unauthori[sz]ed|page)\b.*"
    r"|(site |page )?under construction\W*|coming soon\W*|just a moment\W*|access denied\W*|(react|vue|vite) app"
    r"|(insert|your) (page )?title.*|just another wordpress.*|(https?://|www\.)\S+"
)

log = logging.getLogger(__name__)


def is_junk(text: str) -> bool:
    """Return whether the text says nothing about the site, or was not decoded."""
    plain = folded(text)
    is_empty = all(_EMPTY_WORDS.fullmatch(word) for word in re.findall(r"[^\W_]+", plain))
    is_stock = bool(_STOCK_TITLE.fullmatch(plain) or parked_sign(PageText(text, "", [])))
    return is_empty or is_stock or "\N{REPLACEMENT CHARACTER}" in text


def kept_captures() -> QuerySet[Capture]:
    return Capture.objects.filter(state=Capture.State.FINISHED, is_test=False, withheld=False, staff_only=False)


def nearest(captures: QuerySet[Capture]) -> Subquery:
    """Return an expression on Record: its site's capture nearest midday on the key date, or else the newest."""
    own = captures.filter(site=OuterRef("site"), captured_at__isnull=False)
    distance = Abs(DaysBetween(F("captured_at"), F("site__collection__key_date")) - 0.5)
    return Subquery(own.order_by("is_single_page", distance, "-captured_at", "-pk").values("pk")[:1])


def front_page_of(record: Record) -> tuple[Capture | None, Description]:
    """Return the capture to catalogue from, open or not, and what it says. It is for staff alone."""
    pk = record.source_id or Record.objects.values_list(nearest(kept_captures()), flat=True).get(pk=record.pk)
    capture = Capture.objects.filter(pk=pk).first()
    if record.source_id:
        return capture, Description(record.page_title, record.page_language, record.page_description)
    return capture, read_front_pages([pk]).get(pk, NO_PAGE)


def _describe(resource: Resource) -> Description:
    content_type, content = read_body(resource, HEAD_BYTES)
    if feed := feeds.read_feed(resource.url, content, content_type):
        return Description(feed.head.title, feed.language, feeds.plain_text(feed.head.markup))
    return describe(content_type, content) if "html" in resource.mime else NO_PAGE


def read_front_pages(capture_ids: Iterable[int | None]) -> dict[int, Description]:
    """Return what each front page says, with our code for its language. One that cannot be read is left out."""
    pages = dict.fromkeys(filter(None, capture_ids), NO_PAGE)
    captures = Capture.objects.filter(pk__in=pages)
    keys = [url_key(url) for url in captures.values_list("entry_url", flat=True)]
    is_readable = Q(mime__contains="html") | Q(mime__in=(*FEED_TYPES, *UNTYPED, "text/plain"))
    entries = Resource.objects.filter(
        is_readable, key__in=keys, capture__in=captures, url=F("capture__entry_url"), is_orphan=False
    )
    for resource in entries.filter(status__lt=400).select_related("capture", "file", "original__file"):
        try:
            page = _describe(resource)
        except OSError as error:
            log.warning("The entry page of %s cannot be read: %s", resource.capture, error)
            pages.pop(resource.capture_id, None)
        else:
            title = one_line(page.title)[:MAX_TITLE]
            description = one_line(page.description)[:MAX_DESCRIPTION]
            pages[resource.capture_id] = Description(title, code_for_tag(page.language), description)
    return pages
