"""A feed's items within its one text. Two rare letters, which count as words, mark where each and its title end."""

from collections import defaultdict
from typing import NamedTuple

from catalog.fulltext.forms_of_words import Forms
from catalog.fulltext.syntax import Node
from catalog.models import Words
from core.db.id_lists import among
from crawler.content.feeds import Feed, plain_text

FEEDS_EXAMINED = 50  # in one search

_NEXT_ITEM = " \u01c2 "
_AFTER_TITLE = " \u01c1 "
_UNMARKED = str.maketrans("\u01c2\u01c1", "  ")


class Part(NamedTuple):
    number: int  # in the list; 0 is what the feed says of itself
    title: str
    body: str


def text_of(feed: Feed, max_bytes: int) -> str:
    """Return the text to index. If it would be too long, the longest items are cut, so that every title is in it."""
    items = [
        f"{item.title.translate(_UNMARKED)}{_AFTER_TITLE}{plain_text(item.markup).translate(_UNMARKED)}".encode()
        for item in (feed.head, *feed.items)
    ]
    room = max_bytes - len(_NEXT_ITEM.encode()) * len(items)
    share = room
    for done, size in enumerate(sorted(map(len, items))):
        share = room // (len(items) - done)
        if size > share:
            break
        room -= size
    return _NEXT_ITEM.join(item[:share].decode(errors="ignore") for item in items)


def parts_in(text: str) -> list[Part]:
    """Split a feed's text, whether as written or as `spaced`."""
    pairs = (item.partition(_AFTER_TITLE.strip()) for item in text.split(_NEXT_ITEM.strip()))
    return [Part(number, title, body) for number, (title, _mark, body) in enumerate(pairs)]


def matching(words: Words, forms: Forms) -> list[Part]:
    """Return the parts that answer a query, those with the most of its words in their titles first."""
    parts = [part for part in parts_in(words.body) if forms.answer(part.title, part.body)]
    return sorted(parts, key=lambda part: (-forms.count_in(part.title), len(part.title)))


def repeats(feeds: list[int], pages: list[int], query: Node) -> list[bool]:
    """Return whether each feed has no matching item but those that a page or an earlier feed of its site shows.

    Both are given by their texts' ids.
    """
    page_titles: dict[int, str] = defaultdict(str)
    for site, title in Words.objects.filter(pk__in=among(pages)).values_list("text__site", "title"):
        page_titles[site] += title
    texts = Words.objects.select_related("text").defer("written_body").in_bulk(feeds)
    shown: set[tuple[int, str]] = set()
    found = []
    for words in map(texts.get, feeds):
        if words is None:  # it has just been deleted
            found.append(True)
            continue
        site = words.text.site_id
        titles = {part.title for part in matching(words, Forms(query, words))}
        new = {each for each in titles if not each.strip() or not ((site, each) in shown or each in page_titles[site])}
        shown |= {(site, each) for each in new}
        found.append(not new)
    return found
