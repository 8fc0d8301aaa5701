"""Which URLs belong to a capture: an ordered list of small rules, of which the first with an opinion decides."""

from collections.abc import Callable
from typing import NamedTuple

from crawler.frontier import Candidate, Hop
from crawler.settings import Settings
from crawler.urls import domain_of, host_of, target_of, without_www

MAX_REDIRECTS = 10


class Decision(NamedTuple):
    accepted: bool
    rule: str


class Scope:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._roots: set[str] = set()
        self._rules: list[Callable[[Candidate], Decision | None]] = [
            self._too_far,
            self._seed,
            self._requisite,
            self._within_site,
        ]
        for seed in settings.seeds:
            self.extend_to(seed)

    def extend_to(self, seed: str) -> None:
        """Treat a URL as a seed, such as the one to which a seed redirects."""
        self._roots.add(self._place(seed).rpartition("/")[0] + "/")

    def decide(self, candidate: Candidate) -> Decision:
        for rule in self._rules:
            if decision := rule(candidate):
                return decision
        return Decision(False, f"outside-{self._settings.scope}")

    def _too_far(self, candidate: Candidate) -> Decision | None:
        if candidate.hops.endswith(Hop.REDIRECT * (MAX_REDIRECTS + 1)):
            return Decision(False, "too-many-redirects")
        if candidate.hops.count(Hop.LINK) > self._settings.max_hops:
            return Decision(False, "too-many-hops")
        if candidate.hops.rpartition(Hop.LINK)[2].count(Hop.EMBED) > self._settings.max_embed_hops:
            return Decision(False, "too-many-embeds")
        return None

    def _seed(self, candidate: Candidate) -> Decision | None:
        return Decision(True, "seed") if candidate.is_seed else None

    def _requisite(self, candidate: Candidate) -> Decision | None:
        return Decision(True, "requisite") if candidate.is_requisite and self._settings.scope != "file" else None

    def _within_site(self, candidate: Candidate) -> Decision | None:
        if self._settings.scope not in ("file", "page") and self._place(candidate.url).startswith(tuple(self._roots)):
            return Decision(True, f"within-{self._settings.scope}")
        return None

    def _place(self, url: str) -> str:
        """As much of a URL as this kind of scope compares."""
        host = without_www(host_of(url))
        if self._settings.scope == "directory":
            return host + target_of(url).partition("?")[0]
        return (domain_of(host) if self._settings.scope == "domain" else host) + "/"
