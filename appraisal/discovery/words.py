"""The words of a text, and how well they fit a collection's topic."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from math import sqrt
from statistics import median

from crawler.urls import target_of

ON_TOPIC, OFF_TOPIC = 0.66, 0.3  # as shares of the fit that the collection's own sites have
PAGE_WORDS = 80
ANCHOR_SHARE = 0.55  # of a link's fit; the rest is its surroundings'

_WORD = re.compile(r"[^\W\d_][^\W_]{2,29}")
_ASCII_WORD = re.compile(r"[a-z][a-z0-9]{2,29}")  # the same, and quicker
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")  # Thai, Japanese and Chinese


def words_in(text: str) -> list[str]:
    """Return the words in lower case, without the common ones. Scripts with no spaces give pairs of characters."""
    text = text.lower()
    pairs = []
    common = _common()
    if not text.isascii():
        pairs = [run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(len(run) - 1)]
        text = _UNSPACED.sub(" ", text)
    return [word for word in _WORD.findall(text) if word not in common] + pairs


@lru_cache(20_000)
def link_words(text: str) -> tuple[str, ...]:
    """Return the words as `words_in` does, but faster for the short texts of links, which repeat."""
    text, common = text.replace("…", " "), _common()
    if not text.isascii():
        return tuple(words_in(text))
    return tuple([word for word in _ASCII_WORD.findall(text.lower()) if word not in common])


def commonest(counts: Counter[str], limit: int = PAGE_WORDS) -> list[str]:
    return [word for word, _count in counts.most_common(limit)]


def stem(word: str) -> str:
    return word.removesuffix("s")


class Topic:
    """A word weighs from 0 to 1, by how many of the collection's sites use it."""

    def __init__(self, sites: Sequence[Sequence[str]], stated: Iterable[str] = ()) -> None:
        """Take each site's words, the commonest first. Words that curators have `stated` get full weight."""
        self._sites = sites = [words for words in sites if words]
        self.site_count = len(sites)
        self._users = Counter(one for words in sites for one in set(map(stem, words)))
        # The most used words may be boilerplate, so full weight begins a little further down.
        leaders = self._users.most_common(15)
        self._full = max(leaders[-1][1], 1) if leaders else 1
        self._spellings = {stem(word): word for words in sites[:200] for word in words}
        self._stated = {stem(word) for word in stated}
        self.weights = {one: self._weight(users) for one, users in self._users.items()}
        self.weights |= dict.fromkeys(self._stated, 1.0)
        fits = [self.fit_among_others(words[:PAGE_WORDS]) for words in sites[:: len(sites) // 200 + 1]]
        # With so few sites, what a page of the same topic would score is a guess.
        guess = 0.2 if fits else 0.08
        self.usual_fit = max(median(fits), 0.05) if len(fits) >= 3 else guess

    def with_site(self, words: Sequence[str]) -> "Topic":
        return Topic([*self._sites, words], self._stated)

    def learn(self, liked: Counter[str], disliked: Counter[str]) -> None:
        """Adjust the weights by how many nominated and dismissed suggestions were linked to with each stem."""
        for one in liked | disliked:
            certainty = 1 + sqrt(self._users[one])
            support = self.weights.get(one, 0) * certainty + liked[one]
            self.weights[one] = support / (certainty + liked[one] + disliked[one])

    def fit(self, words: Sequence[str]) -> float:
        """Return how well the words fit, from 0 to 1. A word or two prove less than many."""
        weight = self.weights.get
        return sum([weight(word.removesuffix("s"), 0) for word in words]) / (len(words) + 0.5)

    def link_fit(self, url: str, text: str, context: str) -> float | None:
        """Return how well a link's words fit, or None for a link that says nothing, such as a bare “here”."""
        anchor = () if "://" in text or text.startswith("www.") else link_words(text)
        around = link_words(context)
        if anchor and around:
            return ANCHOR_SHARE * self.fit(anchor) + (1 - ANCHOR_SHARE) * self.fit(around)
        if anchor:
            return self.fit(anchor)
        words = around or link_words(target_of(url))
        return 0.8 * self.fit(words) if words else None

    def fit_among_others(self, words: Sequence[str]) -> float:
        """Return the fit of one of the collection's own sites, leaving out its own part in the weights."""
        stems = [stem(word) for word in words]
        weights = (1 if one in self._stated else self._weight(self._users[one] - 1) for one in stems)
        return sum(weights) / (len(stems) + 0.5)

    def closeness(self, words: Sequence[str]) -> float:
        """Return a page's fit on a scale where 1 is as close to the topic as the collection's own sites are."""
        return self.fit(words) / self.usual_fit

    def telling(self, words: Iterable[str], limit: int) -> list[str]:
        """Return the words that weigh enough to be given as a reason, in their order."""
        fitting = {stem(word): word for word in words if self.weights.get(stem(word), 0) >= 0.4}
        return list(fitting.values())[:limit]

    def leading(self, limit: int) -> list[str]:
        return [self._spellings.get(one, one) for one, _users in self._users.most_common(limit)]

    def _weight(self, users: int) -> float:
        return min(1, max(users, 0) / self._full) ** 0.6


@cache
def _common() -> frozenset[str]:
    lines = files("appraisal").joinpath("lists/common-words.txt").read_text("utf-8").splitlines()
    words = [word for line in lines if not line.startswith("#") for word in line.split()]
    return frozenset([*words, *(f"{word}s" for word in words)])
