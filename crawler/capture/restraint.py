"""Sparing a site the requests that might change something, that no reader would make, or that keep failing."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.actions import link_acts, names_an_action
from crawler.fetcher import Exchange
from crawler.frontier import Candidate, Hop
from crawler.links import Found, Link, read_links
from crawler.links.found import Role
from crawler.urls import host_of

GUESSES = (Hop.SPECULATIVE, Hop.INFERRED)
MAX_FEEDS = 20  # that pages other than the seeds announce

# Misses in a row after which the requests of a kind are skipped.
GUESS_MISSES = 5
PROVEN_GUESS_MISSES = 20  # in a folder where some were right
SOURCE_MISSES = 20  # from one script, in any folder
FILM_MISSES = 10
TOOL_VIEWS = 2
FIRST_PROBE = 16  # this one of a kind's skipped requests is made after all, and the one at each fourfold number
MAX_SKIPPED = 20_000  # that are kept in case their kind recovers

_ROUTED = r"(?:(?:ve)?action|do|mode|act)="
_TOOL = re.compile(
    # These say plainly that they edit, compare or reply...
    rf"[?&;](?P<plain>{_ROUTED}(?:edit|editsection|diff|purge|reply)(?=[&;]|$)|reply_?to(?:com)?(?==))"
    # ...and these count only if their pages ask not to be indexed. The last are a wiki's special pages.
    rf"|[/?&;=](?P<likely>{_ROUTED}(?:info|credits|backlinks?|quote|login|register|print|export\w*)(?=[&;]|$)"
    r"|(?:oldid|diff|rev|printable|returnto|redirect_to)(?==)|(?:edit|diff|reply|login)(?=/?\d*/?(?:$|\?)|\.php)"
    r"|(?:e?sp(?:e|%C3%A9)[cz][ij]a+l\w{0,3}|%D0%A1%D0%BB%D1%83%D0%B6[%\w]{1,40}|%E7%89%B9%E5%88%A5)(?::|%3A)[%\w]+)",
    re.IGNORECASE,
)
_FILE_ONLY = re.compile(r"[^?]*\.(?:html?|json)")


class _Trial(NamedTuple):
    """A queued request that is made only while its kinds keep paying."""

    rule: str
    kinds: tuple[Hashable, ...]  # the narrowest first
    is_probe: bool = False


@dataclass(slots=True)
class _Tally:
    misses: int = 0  # in a row
    hits: int = 0
    skips: int = 0
    skipped: list[tuple[Candidate, _Trial]] = field(default_factory=list)


class Restraint:
    """Nothing here outlasts a pause: what is queued by then is fetched, and later kinds are tried afresh."""

    def __init__(self, max_film_bytes: int) -> None:
        self._max_film_bytes = max_film_bytes
        self._trials: dict[str, _Trial] = {}
        self._tallies: defaultdict[Hashable, _Tally] = defaultdict(_Tally)
        self._film_bytes: Counter[str] = Counter()
        self._dead_end = ""  # the latest error page or wrong guess, whose own guesses are worthless
        self._feeds = 0
        self._skipped = 0
        self._has_indexed_pages = False

    def rule_against(self, source: Candidate, link: Link, *, is_included: bool) -> str:
        """Return why a new link is not to be queued. A curator's inclusion beats every reason but an action."""
        if _acts(link) and source.last_hop != Hop.SITEMAP:
            return "action"
        if is_included:
            return ""
        if link.hop in GUESSES and source.url == self._dead_end:
            return "guesses-missed"
        if link.role == Role.FEED and not source.is_seed:
            self._feeds += 1
            return "unseen" if self._feeds > MAX_FEEDS else ""
        if link.role == Role.UNSEEN:
            return "unseen"
        if trial := _trial_of(source, link):
            self._trials[link.url] = trial
        return ""

    def met_again(self, source: Candidate, link: Link) -> None:
        """Take a queued guess for certain, once a document names it outright."""
        trial = self._trials.get(link.url)
        is_named = trial and trial.rule == "guesses-missed" and link.hop not in GUESSES
        if is_named or (trial and source.last_hop == Hop.SITEMAP):
            del self._trials[link.url]

    def rule_to_skip(self, candidate: Candidate) -> str:
        """Return why a queued request is not to be made, now that its turn has come."""
        trial = self._trials.get(candidate.url)
        if not trial or trial.is_probe:
            return ""
        if trial.rule == "film-missed" and self._film_bytes[candidate.via] >= self._max_film_bytes:
            del self._trials[candidate.url]
            return "film-too-large"
        tally = self._exhausted(trial)
        if not tally:
            return ""
        tally.skips += 1
        if tally.skips >= FIRST_PROBE and tally.skips.bit_count() == 1 and tally.skips.bit_length() % 2:
            self._trials[candidate.url] = trial._replace(is_probe=True)
            return ""
        del self._trials[candidate.url]
        if self._skipped < MAX_SKIPPED:
            self._skipped += 1
            tally.skipped.append((candidate, trial))
        return trial.rule

    def observe(self, candidate: Candidate, exchange: Exchange, found: Found, *, onward: str) -> list[Candidate]:
        """Learn from a response. Return the skipped requests that deserve another chance.

        `onward` is where it redirects, unless the capture knows that address already.
        """
        self._has_indexed_pages |= candidate.is_seed and exchange.status == 200 and "noindex" not in found.robots
        trial = self._trials.pop(candidate.url, None)
        is_missing = exchange.status >= 400 or bool(trial and _is_stand_in(candidate, exchange))
        self._dead_end = candidate.url if is_missing else ""
        if not trial:
            return []
        if onward and trial.rule != "tool-view":
            self._trials[onward] = trial._replace(is_probe=True)
            if self._tallies[trial.kinds[0]].hits:  # otherwise it counts as a miss until its target proves it right
                return []
        if trial.rule == "film-missed":
            self._film_bytes[candidate.via] += exchange.size
        is_miss = is_missing or exchange.status >= 300
        if trial.rule == "tool-view":
            is_miss = self._is_tool(candidate, found)
        revived = []
        for tally in (self._tallies[kind] for kind in trial.kinds):
            tally.misses = tally.misses + 1 if is_miss else 0
            if not is_miss:
                tally.hits += 1
                revived += tally.skipped
                tally.skipped = []
        self._skipped -= len(revived)
        self._trials.update((each.url, its_trial) for each, its_trial in revived)
        return [each for each, _ in revived]

    def _exhausted(self, trial: _Trial) -> _Tally | None:
        tallies = [self._tallies[kind] for kind in trial.kinds]
        limits: tuple[int, ...]
        if trial.rule == "guesses-missed":
            limits = (PROVEN_GUESS_MISSES,) if tallies[0].hits else (GUESS_MISSES, GUESS_MISSES, SOURCE_MISSES)
        else:
            limits = (FILM_MISSES if trial.rule == "film-missed" else TOOL_VIEWS,)
        return next((tally for tally, limit in zip(tallies, limits, strict=False) if tally.misses >= limit), None)

    def _is_tool(self, candidate: Candidate, found: Found) -> bool:
        tool = _TOOL.search(candidate.url)
        return bool(tool and tool["plain"]) or (self._has_indexed_pages and "noindex" in found.robots)


def is_tool_view(exchange: Exchange) -> bool:
    """Return whether a page is one for editing, comparing or signing in. Its many controls are not for readers."""
    tool = _TOOL.search(exchange.url)
    return bool(tool and (tool["plain"] or "noindex" in read_links(exchange, text=False).robots))


def _is_stand_in(candidate: Candidate, exchange: Exchange) -> bool:
    """Return whether a page came in place of a file, as it does for any address on many servers."""
    is_page = exchange.status == 200 and exchange.mime == "text/html"
    return is_page and candidate.is_requisite and b"<" in exchange.content(200)


def _acts(link: Link) -> bool:
    if link.hop == Hop.LINK:
        return link.role == Role.ACTION or link_acts(link.url, link.text, is_marked=link.role == Role.BUTTON)
    if link.hop not in GUESSES:
        return False
    # A file such as donate.html or vote.json is read, and not run.
    return link_acts(link.url, is_marked=True) or (names_an_action(link.url) and not _FILE_ONLY.fullmatch(link.url))


def _trial_of(source: Candidate, link: Link) -> _Trial | None:
    if link.role == Role.FILM:
        return _Trial("film-missed", (source.url,))
    if link.hop in GUESSES:
        folder, _, name = link.url.partition("?")[0].rpartition("/")
        extension = name.rpartition(".")[2] if "." in name else ""
        host = host_of(link.url)
        return _Trial("guesses-missed", ((folder, extension), (host, name), (source.url, host, extension)))
    if link.hop == Hop.LINK and source.last_hop != Hop.SITEMAP and (tool := _TOOL.search(link.url)):
        return _Trial("tool-view", ((host_of(link.url), (tool["plain"] or tool["likely"]).lower()),))
    return None
