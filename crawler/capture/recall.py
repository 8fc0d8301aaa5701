"""Making a site's remembered requests again, in a later capture.

A request may hold a value that changes, such as a build's number or a visitor's token. Its anchor is the text around
that value in the page that made the request. The new page has the new value in the same place.
"""

import re
from collections import defaultdict, deque
from collections.abc import Container, Iterable

from crawler.asks import Ask
from crawler.fetcher import Exchange
from crawler.urls import origin_of, target_of

MAX_PAGE_BYTES = 2 * 1024 * 1024
MAX_ANCHORS = 10
MIN_VALUE = 5  # characters; shorter numbers are those of pages and years
LEAD_LENGTHS = (12, 20, 32, 48)

_VALUES = (re.compile(r"\d+(?:\.\d+)+|[\w-]+", re.ASCII), re.compile(r"[A-Za-z0-9]+"))


class Recall:
    """Each request is `ready` once its page has been read, or else when nothing else is left."""

    def __init__(self, remembered: Iterable[Ask], made: Container[int]) -> None:
        self.ready: deque[Ask] = deque()
        self._by_page: defaultdict[str, list[Ask]] = defaultdict(list)
        for ask in remembered:
            if ask.id not in made:
                self._by_page[ask.page].append(ask)
        self._held_back = sum(map(len, self._by_page.values()))

    def __len__(self) -> int:
        return len(self.ready) + self._held_back

    def observe(self, exchange: Exchange) -> None:
        asks = self._by_page.pop(exchange.url, [])
        self._held_back -= len(asks)
        text = exchange.content(MAX_PAGE_BYTES).decode("latin-1") if any(ask.anchors for ask in asks) else ""
        self.ready += (renewed(ask, text) for ask in asks)

    def release_rest(self) -> bool:
        """Make all requests ready, and return whether there are any."""
        for page in list(self._by_page):
            self.ready += self._by_page.pop(page)
        self._held_back = 0
        return bool(self.ready)


def changing_values(ask: Ask) -> list[str]:
    """Return the parts of a request that might differ at the next visit, the longest first."""
    text = " ".join([target_of(ask.url), ask.body.decode("latin-1"), *ask.headers.values()])
    found = {value for pattern in _VALUES for value in pattern.findall(text) if len(value) >= MIN_VALUE}
    values = sorted(value for value in found if any(map(str.isdigit, value)))
    return sorted(values, key=len, reverse=True)[: 5 * MAX_ANCHORS]


def anchors_in(page: str, ask: Ask) -> list[list[str]]:
    """Return each changing value that the page holds, with the text before it and the character after it."""
    anchors: list[list[str]] = []
    for value in changing_values(ask):
        found = _whole(value).search(page)
        if not found or any(value in anchor[0] for anchor in anchors):
            continue
        leads = (page[max(0, found.start() - length) : found.start()] for length in LEAD_LENGTHS)
        lead = next((lead for lead in leads if page.count(lead) == 1), "")
        after = page[found.end() : found.end() + 1]
        if lead and after and "\0" not in lead + after:
            anchors.append([value, lead, after])
    return anchors[:MAX_ANCHORS]


def renewed(ask: Ask, page: str) -> Ask:
    """Return the request as this copy of its page would make it. Its host never changes."""
    for value, lead, after in ask.anchors:
        old = _whole(value)
        found = re.search(rf"{re.escape(lead)}([\w.-]{{1,200}}?){re.escape(after)}", page, re.ASCII)
        if found and not old.search(page):
            ask = ask._replace(
                url=origin_of(ask.url) + old.sub(found[1], target_of(ask.url)),
                body=old.sub(found[1], ask.body.decode("latin-1")).encode("latin-1"),
                headers={name: old.sub(found[1], text) for name, text in ask.headers.items()},
            )
    return ask


def _whole(value: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])")
