"""What one capture runs under."""

import json
from dataclasses import dataclass, field, fields
from typing import Any, TypedDict
from unicodedata import normalize

from crawler import VERSION
from crawler.urls import route_of, without_route

SCOPES = ("file", "page", "directory", "host", "domain")
ROBOTS_MODES = ("obey", "ignore-requisites", "ignore")
ENGINES = ("plain", "automatic", "browser")
RULE_ACTIONS = ("include", "exclude")
RULE_KINDS = ("host", "prefix", "pattern")
RULE_SOURCES = ("archive", "collection", "site")


class Rule(TypedDict):
    """One line of a list of inclusions or exclusions. `crawler.rules.make_rule` checks what a person typed.

    A host covers its subdomains. A prefix ignores the scheme and "www.", and ends at a boundary: /smith does not
    cover /smithson. One without a host lies on the site that is captured. A pattern is a regular expression, sought
    anywhere in the URL. An exclusion beats an inclusion.
    """

    action: str  # one of RULE_ACTIONS
    kind: str  # one of RULE_KINDS
    value: str
    source: str  # one of RULE_SOURCES: whose list it is on


class Step(TypedDict):
    """Something that a curator has the browser do on a site's pages. `crawler.steps.make_step` checks it."""

    action: str  # one of crawler.steps.ACTIONS
    target: str  # what to press, or to type into
    by: str  # whether `target` is "words" or a "selector"
    text: str  # to type
    seconds: float  # to wait
    pages: str  # the start of their addresses or paths; empty for the seeds


def user_agent_for(archive_name: str, information_url: str) -> str:
    """Return a User-Agent that names the archive and links to its page for site owners."""
    name = normalize("NFKD", archive_name).encode("ascii", "ignore").decode()
    name = " ".join("".join(c if c.isprintable() and c not in "();" else " " for c in name).split())
    parts = ["compatible", f"Gleanery/{VERSION}", name, information_url and f"+{information_url}"]
    return f"Mozilla/5.0 ({'; '.join(filter(None, parts))})"


@dataclass(frozen=True)
class Settings:
    """A capture's settings. They are stored as JSON with it and in each WARC file, so they must hold no password."""

    seeds: list[str]  # what is fetched: a #/route is moved from here to `routed_seeds`

    # What to take.
    scope: str = "host"  # one of SCOPES
    scope_prefixes: list[str] = field(default_factory=list)  # in directory scope, in place of the seeds' own folders
    max_hops: int = 25  # the depth: links followed from a seed
    linked_pages: bool = False  # also take each outside page that the site links to, with its requisites
    outside_requisites: bool = True  # take what the pages need from any host
    rules: list[Rule] = field(default_factory=list)
    robots: str = "obey"  # one of ROBOTS_MODES
    robots_reason: str = ""  # required where robots is "ignore"
    learn_traps: bool = True
    engine: str = "automatic"  # one of ENGINES: which pages a browser renders. "automatic": those that gain by it

    # Limits on one URL.
    max_embed_hops: int = 5
    max_path_segments: int = 20
    max_segment_repeats: int = 3
    max_file_bytes: int = 2_000_000_000  # a longer file is kept up to here, and marked as truncated
    max_fetch_seconds: float = 3600
    stall_seconds: float = 30  # a fetch that brings less than a kilobyte in this time is given up
    max_tries: int = 3
    page_seconds: float = 60  # in the browser

    # Limits on the capture. `Outcome.limit` names the one that ended it.
    max_seconds: float = 36 * 3600  # of running: a pause does not count
    max_urls: int = 100_000
    max_bytes: int | None = None  # the byte budget, in bytes fetched

    # Politeness.
    delay: float | None = None  # a fixed pause in seconds; None leaves it to `politeness.pause_after`
    user_agent: str = f"Mozilla/5.0 (compatible; Gleanery/{VERSION})"  # see `user_agent_for`

    warc_bytes: int = 1_000_000_000  # a WARC file is closed once it is this large
    routed_seeds: list[str] = field(default_factory=list)  # all the seeds as they were given, if any has a route

    steps: list[Step] = field(default_factory=list)

    # Limits on the films in other sites' players.
    max_films: int = 100
    max_film_bytes: int = 1024**3  # of each; a smaller rendition is taken if there is one

    def __post_init__(self) -> None:
        if any(map(route_of, self.seeds)):
            object.__setattr__(self, "routed_seeds", self.seeds)
            object.__setattr__(self, "seeds", list(dict.fromkeys(map(without_route, self.seeds))))
        if self.scope not in SCOPES:
            raise ValueError(f"“{self.scope}” is not a scope. Choose one of: {', '.join(SCOPES)}.")
        if self.engine not in ENGINES:
            raise ValueError(f"“{self.engine}” is not an engine. Choose one of: {', '.join(ENGINES)}.")
        if self.robots not in ROBOTS_MODES:
            raise ValueError(f"“{self.robots}” is not a robots.txt mode. Choose one of: {', '.join(ROBOTS_MODES)}.")
        if self.robots == "ignore" and not self.robots_reason.strip():
            raise ValueError("Give the reason for ignoring robots.txt, such as the owner's permission.")
        if not (self.user_agent.isascii() and self.user_agent.isprintable() and self.user_agent[:1].strip()):
            raise ValueError("The User-Agent must be one line of plain ASCII text.")
        for name in ("max_urls", "max_bytes", "max_seconds", "max_file_bytes", "page_seconds", "max_film_bytes"):
            limit = getattr(self, name)
            if limit is not None and limit <= 0:
                raise ValueError(f"The limit {name} must be more than 0.")

    @property
    def given_seeds(self) -> list[str]:
        return self.routed_seeds or self.seeds

    def routes_of(self, seed: str) -> list[str]:
        """Return the routes with which one of `seeds` was given. An empty one stands for the seed by itself."""
        return [route_of(given) for given in self.routed_seeds if without_route(given) == seed]

    def to_json(self) -> dict[str, Any]:
        values = {known.name: getattr(self, known.name) for known in fields(self)}
        return json.loads(json.dumps(values))  # a copy, and much quicker than `asdict`

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Settings":
        """Restore stored settings. One that did not exist when they were stored gets the value that held then."""
        values = {"engine": "plain"} | values
        return cls(**{known.name: values[known.name] for known in fields(cls) if known.name in values})
