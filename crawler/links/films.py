"""Taking one rendition of each streamed film, with its sound tracks and subtitles, within the capture's limits."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice
from typing import TYPE_CHECKING

from crawler.frontier import Hop
from crawler.links import hls
from crawler.links.found import Found, Role
from crawler.links.renditions import MAX_LIVE_PARTS, MAX_PARTS, smaller_than
from crawler.urls import resolve

if TYPE_CHECKING:
    from crawler.links.dash import AdaptationSet, Representation

BUDGET_SHARE = 0.5  # of what is left of the byte budget, so that a film leaves room for the pages
REMEMBERED = 200  # master playlists


@dataclass(eq=False)
class _Master:
    url: str
    variants: dict[str, hls.Variant]  # by the address of their playlists
    chosen: str
    passed_over: dict[str, hls.Parts] = field(default_factory=dict)  # those that a player in the browser asked for
    failed: set[str] = field(default_factory=set)


@dataclass(eq=False)
class Films:
    """`spent` returns the bytes that the capture has fetched so far."""

    max_film_bytes: float = float("inf")
    max_bytes: int | None = None
    spent: Callable[[], int] = int

    def __post_init__(self) -> None:
        self._masters: deque[_Master] = deque(maxlen=REMEMBERED)
        self._promised = 0.0  # what the capture will have spent once the films that it has chosen are fetched

    def read_playlist(self, text: str, found: Found) -> None:
        if hls.is_master(text):
            self._read_master(text, found)
            return
        parts = hls.parts_in(text)
        master = self._master_of(found.base)
        if not master:
            _add_parts(parts, found.base, found)
        elif master.chosen == found.base:
            self._take_or_step_down(master, parts, found)
        else:
            master.passed_over[found.base] = parts

    def redirected(self, url: str, location: str) -> None:
        master = self._master_of(url)
        if master and location not in master.variants:
            master.variants[location] = master.variants.pop(url)
            master.chosen = location if master.chosen == url else master.chosen

    def refused(self, found: Found) -> None:
        """Turn to another variant, if the answer for the chosen one is an error."""
        master = self._master_of(found.base)
        if master and master.chosen == found.base:
            master.failed.add(master.chosen)
            if others := [each for url, each in master.variants.items() if url not in master.failed]:
                self._choose(master, hls.best_of(others), found)

    def read_manifest(self, content: bytes, when: datetime, found: Found) -> None:
        from crawler.links import dash  # lxml is slow to load

        manifest = dash.Manifest(content, found.base, when)
        periods = [dash.sets_to_take(period) for period in manifest.periods if period]
        chosen = self._fitting(periods)
        left = MAX_PARTS
        for tracks in chosen:
            is_endless = tracks[0].span.is_endless
            limit = min(MAX_LIVE_PARTS, left // len(tracks)) if is_endless else left // len(tracks)
            listed = [list(islice(track.references(), limit + 1)) for track in tracks]
            if any(len(references) > limit for references in listed):
                found.notes.add("limit:film")
            # In order of time, so that a film that is cut short has its sound.
            placed = (_placed(references[:limit], each.base) for references, each in zip(listed, tracks, strict=True))
            for _place, reference, base in sorted(chain.from_iterable(placed)):
                found.add(reference, Hop.EMBED, base, Role.FILM)
            left -= sum(min(len(references), limit) for references in listed)
        found.partial |= manifest.is_cut or not periods

    def _read_master(self, text: str, found: Found) -> None:
        listed = ((resolve(found.base, each.reference), each) for each in hls.variants_in(text))
        variants: dict[str, hls.Variant] = {}
        for url, variant in listed:
            if url:
                variants.setdefault(url, variant)
        if variants:
            master = _Master(found.base, variants, "")
            self._masters.append(master)
            self._choose(master, hls.best_of(list(variants.values())), found)

    def _choose(self, master: _Master, variant: hls.Variant, found: Found) -> None:
        master.chosen = next(url for url, each in master.variants.items() if each is variant)
        for reference in (*variant.companions, master.chosen):
            found.add(reference, Hop.EMBED, master.url, Role.FILM)
        if parts := master.passed_over.pop(master.chosen, None):
            self._take_or_step_down(master, parts, found)

    def _take_or_step_down(self, master: _Master, parts: hls.Parts, found: Found) -> None:
        """Take the chosen variant if it fits. Only its own playlist says how long the film is."""
        variant = master.variants[master.chosen]
        room = self._room()
        usable = [each for url, each in master.variants.items() if url not in master.failed]
        smaller = smaller_than(variant, usable)
        if smaller and variant.bytes_in(parts.seconds) > room:
            fitting = (each for each in smaller if each.bytes_in(parts.seconds) <= room)
            master.passed_over[master.chosen] = parts
            self._choose(master, next(fitting, smaller[-1]), found)
        else:
            self._promise(variant.bytes_in(parts.seconds))
            _add_parts(parts, master.chosen, found)

    def _fitting(self, periods: list[list["AdaptationSet"]]) -> list[list["Representation"]]:
        """Return each period's representations. The first track steps down until the whole film fits."""
        chosen = [[each.best() for each in period] for period in periods]
        while True:
            size = sum(track.bytes_in(track.span.seconds) for tracks in chosen for track in tracks)
            steps = [
                (tracks, smaller[0])
                for tracks, period in zip(chosen, periods, strict=True)
                if (smaller := smaller_than(tracks[0], period[0].representations))
            ]
            if size <= self._room() or not steps:
                self._promise(size)
                return chosen
            for tracks, representation in steps:
                tracks[0] = representation

    def _master_of(self, url: str) -> _Master | None:
        return next((each for each in reversed(tuple(self._masters)) if url in each.variants), None)

    def _room(self) -> float:
        if self.max_bytes is None:
            return self.max_film_bytes
        return min(self.max_film_bytes, BUDGET_SHARE * (self.max_bytes - max(self.spent(), self._promised)))

    def _promise(self, size: float) -> None:
        self._promised = max(self.spent(), self._promised) + min(size, max(self._room(), 0))


def _add_parts(parts: hls.Parts, base: str, found: Found) -> None:
    for reference in parts.references:
        found.add(reference, Hop.EMBED, base, Role.FILM)
    if parts.is_cut:
        found.notes.add("limit:film")


def _placed(references: list[str], base: str) -> list[tuple[float, str, str]]:
    return [(index / len(references), reference, base) for index, reference in enumerate(references)]
