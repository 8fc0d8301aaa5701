"""How a capture is going, and how it ended."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

FILE_NAME = "outcome.json"  # there only once the capture has finished for good
SIGN_IN_FAILED = "sign-in-failed"
CONFIRMED = "confirmed"
UNCONFIRMED = "unconfirmed"  # nothing failed, but no page looked different for being signed in


@dataclass
class Progress:
    """Running totals over all of a capture's attempts, which another thread may read at any time."""

    urls: int = 0
    bytes: int = 0
    errors: int = 0  # fetches that failed, or were answered with an error
    queued: int = 0
    latest: str = ""
    seconds: float = 0
    rendered: int = 0  # pages


@dataclass
class SeedResult:
    url: str
    status: int = 0  # at the end of its redirects; negative as in `Status`; 0 if never tried
    final_url: str = ""
    problem: str = ""  # for a curator: what went wrong, and what to do
    note: str = ""  # for a curator: what is worth knowing although the seed was captured
    certificate_flaw: str = ""
    certificate_expires: str = ""

    @property
    def captured(self) -> bool:
        return 200 <= self.status < 300


@dataclass
class Outcome:
    seeds: list[SeedResult] = field(default_factory=list)
    limit: str = ""  # what ended the capture early: max_urls, max_bytes, max_seconds, disk or SIGN_IN_FAILED
    interrupted: bool = False  # stopped, with work left
    left: int = 0  # URLs still in the queue
    problem: str = ""  # for a curator: the limit, and what to do about it
    lessons: dict[str, int] = field(default_factory=dict)  # for the next capture: which pages are worth rendering
    unreliable: list[str] = field(default_factory=list)  # likewise: the hosts whose validators were found wrong
    sign_in: str = ""  # if it was to sign in: CONFIRMED, UNCONFIRMED or a crawler.signin.failures.Failure
    recalled: list[tuple[int, bool]] = field(default_factory=list)  # whether each remembered request was answered
    steps: list[dict[str, Any]] = field(default_factory=list)  # the values of a crawler.steps.Report for each step

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Outcome":
        return replace(cls(**values), seeds=[SeedResult(**seed) for seed in values.get("seeds", [])])


def read_outcome(folder: Path) -> tuple[Outcome, Progress] | None:
    """Return how a capture ended and its totals, or None unless the folder holds a finished capture."""
    try:
        stored = json.loads((folder / FILE_NAME).read_bytes())
    except FileNotFoundError:
        return None
    return Outcome.from_json(stored["outcome"]), Progress(**stored["progress"])
