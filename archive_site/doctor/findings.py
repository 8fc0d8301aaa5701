"""What a check finds, and what it passes on to later ones."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"  # worth knowing, but may be meant
    PROBLEM = "problem"


class Finding(NamedTuple):
    level: Level
    text: str


def ok(text: str) -> Finding:
    return Finding(Level.OK, text)


def note(text: str) -> Finding:
    return Finding(Level.NOTE, text)


def problem(text: str) -> Finding:
    return Finding(Level.PROBLEM, text)


@dataclass
class Examination:
    url: str = ""  # to fetch through the proxy
    has_tables: bool = False  # the database answers, and is up to date
    is_running: bool = False
    clock_leads: dict[str, float] = field(default_factory=dict)  # by server: the seconds that our clock is ahead
