"""The traps that a capture met, each as a rule that a curator can adopt."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from crawler.explain import explain
from crawler.files import read_lines
from crawler.settings import Rule

FILE_NAME = "traps.jsonl"


@dataclass
class Trap:
    name: str  # the rule in the crawl log, such as trap-calendar
    pattern: str
    example: str
    fetched: int = 0  # pages of this kind, before it was given up
    useful: int = 0  # those of them that brought something new, which the adopted rule may also exclude
    dropped: int = 0

    @property
    def rule(self) -> Rule:
        return Rule(action="exclude", kind="pattern", value=self.pattern, source="site")

    @property
    def reason(self) -> str:
        return explain(self.name)


def write_traps(folder: Path, traps: Iterable[Trap]) -> None:
    if lines := [json.dumps(asdict(trap)) + "\n" for trap in sorted(traps, key=lambda trap: -trap.dropped)]:
        (folder / FILE_NAME).write_text("".join(lines))


def read_traps(folder: Path) -> Iterator[Trap]:
    """Return a capture's traps, the largest first."""
    return (Trap(**json.loads(line)) for line in read_lines(folder / FILE_NAME))
