"""Fetching what a finished capture lacks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from crawler.capture.seeds import Answer
from crawler.engine import Engine
from crawler.frontier import Candidate, Hop, tier_of
from crawler.settings import Settings


class Wanted(NamedTuple):
    url: str
    referrer: str = ""  # the document that needs it; none for a page


class PatchEngine(Engine):
    """Fetches `wanted` and their requisites, less those that are `held`. The seeds only say whose site it is."""

    def __init__(
        self, settings: Settings, folder: Path, name: str, wanted: Iterable[Wanted], held: Iterable[str], **options: Any
    ) -> None:
        super().__init__(settings, folder, name, **options)
        frontier, seed = self._state.frontier, settings.seeds[0]
        for url in (*settings.seeds, *held):
            frontier.mark_done(url)
        self._state.answers[seed] = Answer(0)  # the limit of URLs waits for a seed's answer
        for url, referrer in wanted:
            candidate = Candidate(url, seed, Hop.EMBED.value, referrer) if referrer else Candidate(url, url)
            frontier.add(candidate, tier_of(candidate))
