"""Ranking the sites that a collection's captures, and its exploring crawls, have led to."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from math import log2
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.links.site_matching import SiteAddress, SiteMatcher
from appraisal.analysis.capture_reader import Outlink
from appraisal.discovery.focused_crawl import Find
from appraisal.discovery.topics import lessons_of, linking_sites, topic_of
from appraisal.discovery.words import commonest, link_words, stem
from appraisal.models import Exploration, Suggestion
from appraisal.models.suggestions import MAX_LINKERS
from collection.models import Collection, Site
from core.batches import batches
from crawler.platforms import account_of

MAX_SUGGESTED = 1000
SHORTLIST = 1500
MAX_JUDGED = 30  # links to one site whose words are weighed
MAX_SHOWN = 12
EXPLORATIONS = 10  # the latest, whose finds count

EVERYWHERE_VOTE = 0.7  # a link on every page is often part of a template
EXPLORED_VOTE = 0.5
DOUBT = 1.0
MIDDLING = 0.55  # of the way from a poor fit to a good one
FEW_TARGETS = 20  # among fewer, the middle one need not be poor
POOR_AT_MOST = 0.6  # as a share of a good fit, for a collection whose links are nearly all on topic


@dataclass(slots=True)
class _Tally:
    """What has been counted for one site. There may be a million of these."""

    wording: int
    votes: float = 0.0
    fits: float = 0.0
    judged: int = 0
    repeats: int = 0

    def fit(self, usual: float) -> float:
        """Return the links' mean fit. A link or two prove little, so they move it only a little from `usual`."""
        return (self.fits + DOUBT * usual) / (self.judged + DOUBT)


class Ranker:
    """Reads the links twice, to count and then to quote, so that it need not hold them."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._matcher = SiteMatcher(collection)
        self._lessons = lessons_of(collection)
        self.topic = topic_of(collection, self._lessons)
        self._finds = _finds_of(collection)
        self._tallies: dict[str, _Tally] = {}
        self.inbound: dict[int, tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
        self.site_count = self.target_count = 0

    def rank(self) -> list[Suggestion]:
        """Return unsaved suggestions, the best first."""
        self._count()
        decided = Suggestion.objects.filter(collection=self._collection).exclude(state=Suggestion.State.OPEN)
        for key in decided.values_list("key", flat=True):
            self._tallies.pop(key, None)
        self.target_count = len(self._tallies)
        self._set_scale()
        linkers: dict[str, list[int | str]] = {key: [] for key in heapq.nlargest(SHORTLIST, self._tallies, self._score)}
        quoted: dict[str, list[tuple[int | str, Outlink]]] = defaultdict(list)
        for linker, theirs in self._linkers():
            for key in theirs.keys() & linkers.keys():
                linkers[key].append(linker)
                if len(linkers[key]) <= MAX_JUDGED:
                    quoted[key].append((linker, Outlink(*theirs[key])))
        names = _names({linker for pairs in quoted.values() for linker, _link in pairs if isinstance(linker, int)})
        made = (self._suggestion(key, theirs, quoted[key], names) for key, theirs in linkers.items())
        return sorted(filter(None, made), key=lambda one: (-one.score, one.key))[:MAX_SUGGESTED]

    def _linkers(self) -> Iterator[tuple[int | str, dict[str, Any]]]:
        """Yield each of the collection's sites by its id, and each explored one by its key, with their links."""
        yield from linking_sites(self._collection).values_list("pk", "links").iterator(4)
        linking = set(linking_sites(self._collection).values_list("pk", flat=True)) if self._finds else set()
        for key, find in self._finds.items():
            site = self._matcher.held.get(key)
            if site not in linking:
                yield site or key, find.links

    def _count(self) -> None:
        tallies, held = self._tallies, self._matcher.held
        for linker, links in self._linkers():
            trust = self._lessons.trust_in(linker) if isinstance(linker, int) else EXPLORED_VOTE
            self.site_count += isinstance(linker, int)
            for key, (url, text, context, _page, is_everywhere, _seen, is_current) in links.items():
                if key in held:
                    if isinstance(linker, int) and linker != held[key]:
                        ever, now = self.inbound[held[key]]
                        ever.add(linker)
                        if is_current:
                            now.add(linker)
                    continue
                wording = hash((text, context))
                tally = tallies.get(key)
                if not tally:
                    tally = tallies[key] = _Tally(wording)
                # The same words on site after site come from a template, and not from so many authors.
                tally.repeats += wording == tally.wording
                copies = tally.repeats**0.3 if wording == tally.wording else 1
                tally.votes += trust * (EVERYWHERE_VOTE if is_everywhere else 1) / copies
                fit = self.topic.link_fit(url, text, context) if tally.judged < MAX_JUDGED else None
                if fit is not None:
                    tally.fits += fit
                    tally.judged += 1
        for key, find in self._finds.items():
            if key not in held and find.on_topic:
                tallies.setdefault(key, _Tally(0)).votes += EXPLORED_VOTE * log2(1 + find.on_topic)

    def _set_scale(self) -> None:
        """Take a poor and a middling fit from the links at hand, since everyday words give any link some fit."""
        judged = [tally for tally in self._tallies.values() if tally.judged]
        fits = sorted(tally.fits / tally.judged for tally in judged) or [0]
        self._poor = min(fits[len(fits) // 2], POOR_AT_MOST * fits[-1 - len(fits) // 20])
        if len(fits) < FEW_TARGETS:
            self._poor = min(self._poor, fits[0])
        best = heapq.nlargest(len(fits) // 20 + 1, (tally.fit(self._poor) for tally in judged)) or [0]
        self._middling = max(MIDDLING * (best[-1] - self._poor), 0.03)

    def _fit(self, key: str) -> float:
        """Return a fit from 0 to 1. It rises steeply in the middle, so that no number of links redeems a poor one."""
        relative = max(self._tallies[key].fit(self._poor) - self._poor, 0) / self._middling
        find = self._finds.get(key)
        if find and find.pages:  # its own pages say more than the links to it
            relative = (relative + 2 * 1.6 * find.closeness * find.on_topic / find.pages) / 3
        return relative**4 / (1 + relative**4)

    def _score(self, key: str) -> float:
        return log2(1 + self._tallies[key].votes) * (0.01 + self._fit(key))

    def _suggestion(
        self, key: str, linkers: list[int | str], links: list[tuple[int | str, Outlink]], names: dict[int, str]
    ) -> Suggestion | None:
        find = self._finds.get(key)
        address = self._address(key, [link.url for _linker, link in links] + ([find.url] if find else []))
        if not address or self._matcher.is_held(address) or self._matcher.is_excluded(address.url):
            return None
        ours = [linker for linker in linkers if isinstance(linker, int)]
        judged = sorted(links, key=lambda pair: (isinstance(pair[0], str), -self._link_fit(pair[1])))
        said = Counter(word for _by, link in judged for word in link_words(link.text) * 2 + link_words(link.context))
        words = commonest(said, 15)
        damping, lesson = self._lesson(words)
        suggestion = Suggestion(
            collection=self._collection,
            key=key,
            url=address.url,
            score=round(20 * self._score(key) * damping, 2),
            linker_count=len(linkers),
            fit=round(100 * self._fit(key)),
            words=" ".join(words),
            linkers=ours[:MAX_LINKERS],
            first_linked_on=date.fromisoformat(min(link.first_seen for _linker, link in links)) if links else None,
        )
        suggestion.evidence = [
            {"site": linker if isinstance(linker, int) else None, "name": names.get(linker, linker)}  # type: ignore[arg-type]
            | {"page": link.page, "url": link.url, "text": link.text, "context": link.context}
            for linker, link in judged[:MAX_SHOWN]
        ]
        suggestion.reasons = list(filter(None, [*self._reasons(suggestion, len(ours), find), lesson]))
        return suggestion

    def _address(self, key: str, urls: list[str]) -> SiteAddress | None:
        """Return the site's address as most links spell it."""
        counts = Counter(address for address in map(self._matcher.of, urls[:20]) if address and address.key == key)
        return counts.most_common(1)[0][0] if counts else None

    def _link_fit(self, link: Outlink) -> float:
        return self.topic.link_fit(link.url, link.text, link.context) or 0

    def _lesson(self, words: list[str]) -> tuple[float, str]:
        liked, disliked = self._lessons.liked, self._lessons.disliked
        good = [word for word in words if liked[stem(word)] > disliked[stem(word)]]
        bad = [word for word in words if disliked[stem(word)] > liked[stem(word)] and not self.topic.telling([word], 1)]
        if len(bad) > len(good):
            text = _("Ranked lower for words that it shares with dismissed suggestions: %s.") % ", ".join(bad[:5])
            return 1 - 0.8 * len(bad) / len(words), text
        text = _("Ranked higher for words that it shares with nominated suggestions: %s.") % ", ".join(good[:5])
        return (1 + 0.25 * len(good) / len(words), text) if good else (1, "")

    def _reasons(self, suggestion: Suggestion, ours: int, find: Find | None) -> Iterator[str]:
        if ours:
            names = "; ".join([one["name"] for one in suggestion.evidence if one["site"]][:3])
            many = _("%(count)d of the collection's sites link to it, among them: %(names)s.")
            few = ngettext(
                "%(count)d of the collection's sites links to it: %(names)s.",
                "%(count)d of the collection's sites link to it: %(names)s.",
                ours,
            )
            yield (many if ours > 3 else few) % {"count": ours, "names": names}
        if others := suggestion.linker_count - ours:
            yield ngettext("%d explored site links to it.", "%d explored sites link to it.", others) % others
        if texts := list(dict.fromkeys(f"“{one['text']}”" for one in suggestion.evidence if one["text"]))[:3]:
            yield _("The links read %s.") % ", ".join(texts)
        if telling := self.topic.telling(suggestion.words.split(), 6):
            yield _("The links share these words with the collection's own pages: %s.") % ", ".join(telling)
        elif suggestion.linker_count:
            yield _("The words in and around the links have little in common with the collection's own.")
        if find and find.pages:
            text = _("Pages on topic in an exploring crawl: %(good)d of the %(pages)d seen.")
            yield text % {"good": find.on_topic, "pages": find.pages}
        if account := account_of(suggestion.url):
            yield _("It is an account on %s.") % account.platform


def _finds_of(collection: Collection) -> dict[str, Find]:
    latest = Exploration.objects.filter(collection=collection, page_count__gt=0).order_by("-pk")[:EXPLORATIONS]
    finds: dict[str, Find] = {}
    for stored in latest.values_list("finds", flat=True):
        finds = {key: Find(**find) for key, find in stored.items()} | finds
    return finds


def _names(site_ids: set[int]) -> dict[int, str]:
    sites = Site.objects.select_related("producer").only("url", "producer__name")
    return {site.pk: str(site) for batch in batches(site_ids) for site in sites.filter(pk__in=batch)}
