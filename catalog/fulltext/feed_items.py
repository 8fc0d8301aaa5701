"""A feed's items within its one text. Two rare letters, which count as words, mark where each and its title end."""

from typing import NamedTuple

from catalog.models import Text, TextCopy, Words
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


def matching(words: Words, phrases: list[str]) -> list[Part]:
    """Return the parts that hold all the phrases, those with the most in their titles first."""
    parts = [part for part in parts_in(words.body) if all(each in part.title or each in part.body for each in phrases)]
    return sorted(parts, key=lambda part: (-sum(each in part.title for each in phrases), len(part.title)))


def without_repeats(pages: list[list[TextCopy]], phrases: list[str]) -> list[list[TextCopy]]:
    """Leave out each feed in which no one item matches, or only items that another result of its site shows."""
    ids = [copies[0].text_id for copies in pages if copies[0].text_id]
    feeds = dict(Text.objects.filter(pk__in=among(ids), kind=Text.Kind.FEED).values_list("pk", "site"))
    if not feeds:
        return pages
    others = Words.objects.filter(pk__in=among(ids), text__site__in=set(feeds.values()), text__kind=Text.Kind.HTML)
    page_titles = dict.fromkeys(feeds.values(), "")
    for site, title in others.values_list("text__site", "title"):
        page_titles[site] += title
    examined = [pk for pk in dict.fromkeys(ids) if pk in feeds][:FEEDS_EXAMINED]
    texts = Words.objects.only("body").in_bulk(examined)
    shown: set[tuple[int, str]] = set()
    repeats = set()
    for pk in (pk for pk in examined if pk in texts):
        site = feeds[pk]
        titles = {part.title for part in matching(texts[pk], phrases)}
        new = {each for each in titles if not each.strip() or not ((site, each) in shown or each in page_titles[site])}
        shown |= {(site, each) for each in new}
        if not new:
            repeats.add(pk)
    return [copies for copies in pages if copies[0].text_id not in repeats]
