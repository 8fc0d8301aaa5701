"""Which URLs belong to a capture: an ordered list of small rules, of which the first with an opinion decides."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from crawler import rules
from crawler.frontier import Candidate, Hop
from crawler.settings import RULE_SOURCES, Rule, Settings
from crawler.statuses import Status
from crawler.urls import domain_of, host_of, parse_seed, place_of, without_www

MAX_REDIRECTS = 10

_PAGE_NAME = re.compile(r"[^/]*\.([sx]?html?|php\d?|aspx?|jsp|cfm|cgi|pl|do|pdf|xml|txt)$", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip|mp[34]|jpe?g|png|gif|webp)(\?|$)", re.IGNORECASE)
_INCIDENTAL_PARAMETER = re.compile(r"(utm_\w+|fbclid|gclid|igshid|ref|fref|hl|lang|locale)=", re.IGNORECASE)


class Decision(NamedTuple):
    accepted: bool
    rule: str  # `crawler.explain.explain` turns it into a sentence
    status: int = 0  # for the crawl log, where the URL is refused


class _Directory(NamedTuple):
    """A seed's part of its host: a folder, an account such as /smith, or one such as /profile?id=7."""

    prefix: str
    parameters: frozenset[str] = frozenset()

    @classmethod
    def of(cls, seed: str) -> "_Directory":
        path, _, query = place_of(seed).partition("?")
        identity = frozenset(part for part in query.split("&") if part and not _INCIDENTAL_PARAMETER.match(part))
        return cls(path, identity) if identity else cls(_PAGE_NAME.sub("", path))

    def holds(self, place: str) -> bool:
        if not self.parameters:
            return rules.begins_at_boundary(place, self.prefix)
        path, _, query = place.partition("?")
        return path == self.prefix and self.parameters.issubset(query.split("&"))


def would_capture(settings: Settings, url: str, *, requisite: bool = False) -> Decision:
    """Return the decision on a URL if the first seed's page linked to it, or embedded it. No server is asked.

    Raises BadUrlError. Redirects, robots.txt and traps are known only to a real capture.
    """
    url = parse_seed(url)
    if url in settings.seeds:
        return Scope(settings).decide(Candidate(url, url))
    seed = Candidate(settings.seeds[0], settings.seeds[0])
    return Scope(settings).decide(seed.onward(url, Hop.EMBED if requisite else Hop.LINK))


class Scope:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._hosts: set[str] = set()
        self._domains: set[str] = set()
        self._directories = [_Directory(place_of(parse_seed(prefix))) for prefix in settings.scope_prefixes]
        self._accounts: list[_Directory] = []  # on shared platforms, where seeds redirect
        self._listed: dict[str, list[tuple[Callable[[str], object], str]]] = {"include": [], "exclude": []}
        self._rules: list[Callable[[Candidate], Decision | None]] = [
            self._excluded,
            self._too_far,
            self._seed,
            self._odd_path,
            self._requisite,
            self._within_site,
            self._included,
            self._sitemap,
            self._feed,
            self._redirected_file,
            self._linked_page,
        ]
        for rule in sorted(settings.rules, key=lambda rule: RULE_SOURCES.index(rule["source"])):
            self.add_rule(rule)
        for seed in settings.seeds:
            self._add_root(seed, directory=not settings.scope_prefixes)

    def add_rule(self, rule: Rule) -> None:
        covers = rules.matcher(rule)

        def covers_on_the_site(url: str) -> object:
            return covers(url) and (self.is_own_host(url) or self.holds(url))

        # Excluding /assets/ must not cost a page the files that another host keeps under that path.
        self._listed[rule["action"]].append(
            (covers_on_the_site if rules.is_path(rule) else covers, rules.name_of(rule))
        )

    def follow_seed(self, seed: str, target: str) -> bool:
        """Pass a seed's scope on to where it redirects. False if that adds nothing."""
        if self.holds(target) or self._settings.scope in ("file", "page"):
            return False
        # An account that is gone often redirects to its platform's front page, which is not the site.
        if self._settings.scope == "directory" and _Directory.of(target).holds(place_of(seed)):
            return False
        from crawler.platforms import account_of, platform_of  # most seeds never redirect

        if not platform_of(target):
            self._add_root(target, directory=True)
            return True
        account = account_of(target)
        self._accounts += (_Directory(place_of(prefix)) for prefix in (account.prefixes if account else ()))
        return bool(account)

    def decide(self, candidate: Candidate) -> Decision:
        for rule in self._rules:
            if decision := rule(candidate):
                return decision
        return Decision(False, f"outside-{self._settings.scope}", Status.OUT_OF_SCOPE)

    def holds(self, url: str) -> bool:
        """Return whether a URL lies within the seeds' directories, hosts or domains."""
        if self._accounts and any(account.holds(place_of(url)) for account in self._accounts):
            return True
        match self._settings.scope:
            case "host":
                return self.is_own_host(url)
            case "domain":
                return domain_of(host_of(url)) in self._domains
            case "directory":
                place = place_of(url)
                return any(directory.holds(place) for directory in self._directories)
        return False

    def is_own_host(self, url: str) -> bool:
        return without_www(host_of(url)) in self._hosts

    def exclusion(self, url: str) -> str:
        """Return the name of the rule that excludes a URL, if any does."""
        return self._first_match("exclude", url)

    def inclusion(self, url: str) -> str:
        return self._first_match("include", url)

    def _add_root(self, url: str, *, directory: bool) -> None:
        self._hosts.add(without_www(host_of(url)))
        if self._settings.scope == "domain":
            self._domains.add(domain_of(host_of(url)))
        if directory:
            self._directories.append(_Directory.of(url))

    def _first_match(self, action: str, url: str) -> str:
        for covers, name in self._listed[action]:
            if covers(url):
                return name
        return ""

    def _excluded(self, candidate: Candidate) -> Decision | None:
        name = self.exclusion(candidate.url)
        return Decision(False, name, Status.EXCLUDED) if name else None

    def _too_far(self, candidate: Candidate) -> Decision | None:
        hops = candidate.hops
        if hops.endswith(Hop.REDIRECT * (MAX_REDIRECTS + 1)):
            return Decision(False, "too-many-redirects", Status.TOO_MANY_HOPS)
        if candidate.depth > self._settings.max_hops:
            return Decision(False, "too-many-hops", Status.TOO_MANY_HOPS)
        since_link = hops[len(hops.rstrip("EXMRA")) :]
        if len(since_link) - since_link.count(Hop.REDIRECT) > self._settings.max_embed_hops:
            return Decision(False, "too-many-embeds", Status.TOO_MANY_EMBEDS)
        return None

    def _seed(self, candidate: Candidate) -> Decision | None:
        return Decision(True, "seed") if candidate.is_seed else None

    def _odd_path(self, candidate: Candidate) -> Decision | None:
        segments = [segment for segment in candidate.url.partition("?")[0].split("/")[3:] if segment]
        if len(segments) > self._settings.max_path_segments:
            return Decision(False, "too-many-segments", Status.TRAP)
        limit = self._settings.max_segment_repeats
        if len(segments) > limit and max(Counter(segments).values()) > limit:
            return Decision(False, "repeating-path", Status.TRAP)
        return None

    def _requisite(self, candidate: Candidate) -> Decision | None:
        if not candidate.is_requisite or self._settings.scope == "file":
            return None
        welcome = self._settings.outside_requisites or self.is_own_host(candidate.url)
        return Decision(True, "requisite") if welcome else None

    def _within_site(self, candidate: Candidate) -> Decision | None:
        return Decision(True, f"within-{self._settings.scope}") if self.holds(candidate.url) else None

    def _included(self, candidate: Candidate) -> Decision | None:
        name = self.inclusion(candidate.url)
        return Decision(True, name) if name else None

    def _sitemap(self, candidate: Candidate) -> Decision | None:
        if candidate.last_hop != Hop.SITEMAP or self._settings.scope in ("file", "page"):
            return None
        welcome = self._settings.outside_requisites or self.is_own_host(candidate.url)
        return Decision(True, "sitemap") if welcome else None

    def _feed(self, candidate: Candidate) -> Decision | None:
        if not candidate.is_outside_feed or self._settings.scope in ("file", "page"):
            return None
        welcome = self._settings.outside_requisites or self.is_own_host(candidate.url)
        return Decision(True, "own-feed") if welcome else None

    def _redirected_file(self, candidate: Candidate) -> Decision | None:
        """Accept a file to which the site redirects, since sites often keep their downloads with a storage service."""
        redirected = candidate.hops.endswith(Hop.REDIRECT) and self._settings.outside_requisites
        if redirected and _FILE_NAME.search(candidate.url) and self.holds(candidate.via):
            return Decision(True, "redirected-file")
        return None

    def _linked_page(self, candidate: Candidate) -> Decision | None:
        if not self._settings.linked_pages or candidate.last_hop != Hop.LINK or candidate.hops.endswith("ML"):
            return None
        from_site = candidate.depth == 1 or self.holds(candidate.via) or self.inclusion(candidate.via)
        return Decision(True, "linked-page") if from_site or candidate.hops.endswith(Hop.REDIRECT) else None
