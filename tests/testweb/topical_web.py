"""A synthetic web of 360 sites in invented words, on which to score suggestions and exploring crawls.

Half of every page is words that all sites use. Links are often uninformative, and often stand amid their own page's
words, so that a link to anywhere can seem to be on topic. The popular sites are all off topic.
"""

import random
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, product

from tests.testweb.wire import NOT_FOUND, Reply, Server

COLLECTED, PLANTED, POPULAR, OTHERS = 20, 50, 25, 265
PAGES, THEMES = 8, 8
_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprtvz", "aeiou")]
_VAGUE = ("here", "this site", "read more", "link", "their page")


@dataclass
class Site:
    address: str
    kind: str  # collected, planted, popular or other
    theme: int  # 0 is the collection's topic, and 1 shares a quarter of its words
    own_words: list[str]
    pages: dict[str, str] = field(default_factory=dict)


class TopicalWeb:
    def __init__(self, seed):
        self._random = draw = random.Random(seed)
        words = iter(dict.fromkeys("".join(draw.choices(_SYLLABLES, k=3)) for _ in range(9000)))
        self._general = [next(words) for _ in range(800)]
        self._themes = [[next(words) for _ in range(200)] for _ in range(THEMES)]
        self._themes[1][3::4] = self._themes[0][3::4]
        self._zipf = list(accumulate(1 / (rank + 3) for rank in range(800)))
        kinds = ["collected"] * COLLECTED + ["planted"] * PLANTED + ["popular"] * POPULAR + ["other"] * OTHERS
        draw.shuffle(kinds)
        self.sites = {}
        for number, kind in enumerate(kinds):
            theme = 0 if kind in ("collected", "planted") else draw.randrange(1, THEMES)
            address = f"127.12.{number // 200}.{number % 200 + 1}"
            self.sites[address] = Site(address, kind, theme, [next(words) for _ in range(8)])
        self._seed, self._port = seed, 0

    @contextmanager
    def served(self):
        with Server(list(self.sites), 0, self._answer) as self.server:
            self._port = self.server.port
            yield self

    def of_kind(self, *kinds):
        return [site for site in self.sites.values() if site.kind in kinds]

    def url(self, site, path="/"):
        return f"http://{site.address}:{self._port}{path}"

    def kind_of(self, url):
        site = self.sites.get(url.split("/")[2].partition(":")[0])
        return site and site.kind

    def pages_served(self, *kinds):
        """How many different pages of such sites have been asked for since the log was cleared."""
        asked = {(one.host, one.target) for one in self.server.log if one.target != "/robots.txt"}
        return sum(self.sites[host].kind in kinds for host, _target in asked)

    def _answer(self, request):
        site, paths = self.sites[request.host], self._paths()
        if request.target not in paths:
            return NOT_FOUND
        if request.target not in site.pages:  # each page is drawn by itself, so the order of asking does not matter
            self._random = random.Random(f"{self._seed} {site.address} {request.target}")
            site.pages[request.target] = self._page(site, request.target)
        return Reply(site.pages[request.target].encode())

    def _paths(self):
        return ["/", *(f"/p{number}" for number in range(1, PAGES))]

    def _words(self, site, count):
        draw = self._random
        sources = draw.choices([self._general, self._themes[site.theme], site.own_words], [50, 42, 8], k=count)
        return " ".join(draw.choices(words, cum_weights=self._zipf[: len(words)])[0] for words in sources)

    def _link(self, site, target):
        draw = self._random
        [text] = draw.choices([self._words(target, 3), " ".join(target.own_words[:2]), draw.choice(_VAGUE)], [5, 3, 2])
        speaker = target if draw.random() < 0.6 else site
        url = self.url(target, draw.choice(["/", draw.choice(self._paths())]))
        return f'<p>{self._words(speaker, 5)} <a href="{url}">{text}</a> {self._words(speaker, 5)}</p>'

    def _page(self, site, path):
        draw, popular = self._random, self.of_kind("popular")
        kin = [other for other in self.sites.values() if other.theme == site.theme and other is not site]
        targets = [*draw.sample(kin, draw.choice([0, 1, 1])), *draw.sample(popular, 3)]
        targets += draw.sample(list(self.sites.values()), 2)
        draw.shuffle(targets)
        paths = self._paths()
        onward = paths[1:3] if path == "/" else ["/", *(paths[(2 * paths.index(path) + n) % PAGES] for n in (1, 2))]
        body = [f"<p>{self._words(site, 40)}</p>" for _ in range(3)]
        body += [self._link(site, target) for target in targets if target is not site]
        body += [f'<a href="{other}">{self._words(site, 2)}</a>' for other in onward]
        share = f'<a href="{self.url(popular[0], "/share?u=" + self.url(site, path))}">Share</a>'
        credit = f'<a href="{self.url(popular[1])}">{" ".join(popular[1].own_words[:2])}</a>'
        return f"<!doctype html><title>{self._words(site, 4)}</title>{''.join(body)}<footer>{share} {credit}</footer>"
