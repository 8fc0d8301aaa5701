"""Which of a capture's pages are rendered, and which of those get a screenshot."""

from collections import Counter

from crawler.browser import js_detection
from crawler.fetcher import Exchange
from crawler.frontier import Candidate
from crawler.settings import Settings

EXAMINED_BYTES = 2 * 1024 * 1024
MAX_UNHELPFUL = 3  # renderings that bring nothing, after which pages with the same scripts are left plain
MAX_PICTURES = 8  # of seeds, and as many again of other pages


class Choice:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._kind = 0  # of the page last chosen
        self._unhelpful: Counter[int] = Counter()
        self._helpful: set[int] = set()
        self._seeds = self._others = 0

    def wants(self, candidate: Candidate, exchange: Exchange, *, is_own: bool) -> bool:
        """Return whether to render a response.

        Of embedded files, only the site's own frames are. Most are rendered with their pages, and never come here.
        """
        if "html" not in exchange.mime or exchange.status != 200 or self._settings.scope == "file":
            return False
        if (candidate.is_requisite and not is_own) or "attachment" in exchange.header("content-disposition"):
            return False
        if self._settings.engine == "browser":
            return True
        html = exchange.content(EXAMINED_BYTES)
        if not js_detection.looks_script_built(html):
            return False
        self._kind = hash(js_detection.script_sources(html))
        return self._kind in self._helpful or self._unhelpful[self._kind] < MAX_UNHELPFUL

    def learn(self, *, brought_more: bool) -> None:
        """Record whether rendering the page that was last chosen added anything."""
        if brought_more:
            self._helpful.add(self._kind)
        else:
            self._unhelpful[self._kind] += 1

    def wants_picture(self, candidate: Candidate) -> bool:
        """Choose the seeds, and the 1st, 2nd, 4th, 8th and so on of the other pages, to reach deep into a site."""
        if candidate.is_seed:
            self._seeds += 1
            return self._seeds <= MAX_PICTURES
        if candidate.is_requisite:
            return False
        self._others += 1
        return self._others.bit_count() == 1 and self._others < 2**MAX_PICTURES
