"""Found pages, made ready to show, each with the passage that best shows why it matched."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, islice
from typing import NamedTuple
from urllib.parse import unquote, urlencode, urlsplit

from django.conf import settings
from django.urls import reverse

from access.policy.decision import Viewer
from access.policy.sifting import visible_in_order
from access.replay.links import calendar_url, replay_path
from acquisition.index.copies import FIELDS, superseded
from acquisition.models import Resource
from catalog.fulltext import feed_items
from catalog.fulltext.extraction import MAX_TITLE
from catalog.fulltext.forms_of_words import Forms
from catalog.fulltext.question import Match
from catalog.fulltext.syntax import Node
from catalog.fulltext.words import WORD, spaced, tidy
from catalog.models import Text, Words
from collection.models import Site
from core.db.id_lists import among

VERSIONS_SHOWN = 12
_VERSIONS_READ = 40  # of one page


class SnippetPart(NamedTuple):
    text: str
    is_match: bool


@dataclass
class Version:
    at: datetime
    url: str
    replay: str


@dataclass
class Hit:
    title: list[SnippetPart]
    snippet: list[SnippetPart]
    kind: str
    language: str
    site: Site
    capture_id: int
    versions: list[Version]  # the one shown, then some of the others that match
    version_count: int
    calendar: str

    @property
    def shown(self) -> Version:
        return self.versions[0]

    @property
    def plain_title(self) -> str:
        return "".join(part.text for part in self.title)

    @property
    def plain_snippet(self) -> str:
        return "".join(part.text for part in self.snippet)


def hits_of(pages: list[list[Match]], query: Node | None, viewer: Viewer) -> list[Hit]:
    """Return the hits for some of the pages that `find` gave. What has been closed since is left out."""
    wanted = Resource.objects.filter(pk__in=among(c.resource_id for copies in pages for c in copies[:_VERSIONS_READ]))
    visible = among(pk for (pk,) in visible_in_order(viewer, wanted, ["pk"], len(pages) * _VERSIONS_READ))
    rows = Resource.objects.filter(pk__in=visible).select_related("capture").only(*FIELDS, "capture__site")
    resources = {row.pk: row for row in rows}
    earlier = superseded(resources.values())
    pages = [[copy for copy in copies if copy.resource_id not in earlier] for copies in pages]
    read = ("url", "producer__name", "collection__title", "collection__slug")
    owners = Site.objects.select_related("producer", "collection").only(*read)
    sites = owners.in_bulk({row.capture.site_id for row in resources.values()})
    texts = Words.objects.select_related("text").in_bulk([copies[0].text_id for copies in pages])
    hits = []
    for copies in pages:
        row = resources.get(copies[0].resource_id)
        words = texts.get(copies[0].text_id)
        if not (row and words):  # it has just been closed or deleted
            continue
        held = [resources[copy.resource_id] for copy in copies[:VERSIONS_SHOWN] if copy.resource_id in resources]
        title, passage, fragment = _shown(words, query)
        hit = Hit(
            title=title or [SnippetPart(_file_name(row.url), False)],
            snippet=passage,
            kind=words.text.kind,
            language=words.text.language,
            site=sites[row.capture.site_id],
            capture_id=row.capture_id,
            versions=[Version(each.at, each.url, _replay(each, viewer)) for each in held],
            version_count=len(copies),
            calendar="" if viewer.launched_collection else calendar_url(row.url),
        )
        hit.shown.replay += fragment
        hits.append(hit)
    return hits


def _shown(words: Words, query: Node | None) -> tuple[list[SnippetPart], list[SnippetPart], str]:
    """Return a hit's title and passage, and the fragment of its address. A feed is shown by its best item."""
    forms = Forms(query, words)
    in_title = forms.marked(in_title=True)
    in_body = forms.marked(in_title=False)
    title = snippet(words.written_title, words.title, in_title, MAX_TITLE)
    body = zlib.decompress(words.written_body).decode()
    if words.text.kind != Text.Kind.FEED:
        return title, snippet(body, words.body, in_body), ""
    found = feed_items.matching(words, forms) if in_body else []
    item = feed_items.parts_in(body)[found[0].number if found else 0]
    title = snippet(item.title.strip(), spaced(item.title), in_title, MAX_TITLE) or title
    passage = snippet(item.body.strip(), spaced(item.body), in_body)
    return title, passage, f"#item-{item.number}" if item.number else ""


def _file_name(url: str) -> str:
    parts = urlsplit(url)
    return tidy(unquote(parts.path.rstrip("/").rpartition("/")[2]))[:MAX_TITLE] or parts.netloc


def _replay(row: Resource, viewer: Viewer) -> str:
    """Return the replay address. In a preview as the public, it leads through the page that opens the site."""
    if viewer.launched_collection:
        return reverse("access:preview", args=[row.capture_id]) + "?" + urlencode({"as": "public", "url": row.url})
    return settings.REPLAY_URL + replay_path(row.at, row.url)


SHOWN = 38  # words
_LEAD = 8
_MAX_OCCURRENCES = 200  # of each phrase, that are considered
_LONGEST = 120  # characters of one word, with what follows it


class _Occurrence(NamedTuple):
    start: int  # in words
    end: int
    phrase: str


def snippet(written: str, words: str, phrases: list[str], shown: int = SHOWN) -> list[SnippetPart]:
    """Return the best passage of `written`, in parts. `words` is `spaced(written)`."""
    found = sorted(each for phrase in phrases for each in islice(_occurrences(words, phrase), _MAX_OCCURRENCES))
    total = words.count(" ") - 1
    first = max(0, min(_best_start(found, shown - _LEAD) - _LEAD, total - shown))
    near = [each for each in found if each.end > first and each.start < first + shown]
    marked = {number for each in near for number in range(each.start, each.end)}
    spans = [match.span() for match in islice(WORD.finditer(written), first, first + shown)]
    if not spans:
        return [SnippetPart(written[:_LONGEST], False)] if written else []
    parts = [SnippetPart("… " if first else written[: spans[0][0]][-_LONGEST:], False)]
    for number, ((start, end), following) in enumerate(zip(spans, [*spans[1:], None], strict=True), first):
        last = written[end:] if number + 1 >= total else " …"
        gap = written[end : following[0]] if following else last
        parts.append(SnippetPart(written[start:end][:_LONGEST], number in marked))
        parts.append(SnippetPart(gap[:_LONGEST], bool(following) and {number, number + 1} <= marked))
    runs = groupby((part for part in parts if part.text), lambda part: part.is_match)
    return [SnippetPart("".join(part.text for part in run), is_match) for is_match, run in runs]


def _occurrences(words: str, phrase: str) -> Iterator[_Occurrence]:
    length = phrase.count(" ") - 1
    number = done = 0
    at = words.find(phrase)
    while at >= 0:
        number += words.count(" ", done, at)
        yield _Occurrence(number, number + length, phrase)
        done = at
        at = words.find(phrase, at + 1)


def _best_start(found: list[_Occurrence], width: int) -> int:
    """Return the first position from which the most different phrases are in sight."""

    def variety(index: int) -> int:
        end = found[index].start + width
        return len({each.phrase for each in found[index : index + width] if each.end <= end})

    return found[max(range(len(found)), key=variety)].start if found else 0
