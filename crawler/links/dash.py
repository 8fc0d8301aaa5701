"""DASH manifests (ISO/IEC 23009-1). Each period has adaptation sets, and each set has one track's representations."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from itertools import count, islice
from typing import Any

from lxml import etree

from crawler.links.renditions import (
    GOOD_BANDWIDTH,
    GOOD_PIXELS,
    MAX_LIVE_PARTS,
    MAX_SECONDS,
    MAX_TRACKS,
    Rendition,
    playable,
    whole_number,
)
from crawler.urls import resolve

MAX_ELEMENTS = 300_000
MAX_REPRESENTATIONS = 2000  # in all periods
MAX_TEMPLATE = 4000  # characters
LIVE_SECONDS = 120  # of a broadcast that does not say how much of its past it keeps

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]{1,12})?)[0-9]*"
_DURATION = re.compile(
    rf"P(?:{_NUMBER}Y)?(?:{_NUMBER}M)?(?:{_NUMBER}D)?(?:T(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?)?"
)
_UNITS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)
_IDENTIFIER = re.compile(r"\$(?:(RepresentationID|Number|Time|Bandwidth)(?:%0?([0-9]{1,2})?([diuxXo]))?)?\$")
_OVERLOADED_TAG = re.compile(rb"<(?:[^<=]*+=){200}")  # the time taken grows with the square of its attributes
_SEGMENTS = ("SegmentTemplate", "SegmentList", "SegmentBase")


@dataclass(frozen=True)
class _Span:
    """The part of a period that can be fetched, in seconds from the period's start."""

    start: Fraction
    end: Fraction | None
    is_endless: bool

    @property
    def seconds(self) -> float:
        return min(float((self.end or self.start) - self.start), MAX_SECONDS)


@dataclass(eq=False)
class Representation(Rendition):
    element: Any
    base: str
    span: _Span
    levels: list[dict[str, Any]]  # the children of its period, its set and itself, by name

    def references(self) -> Iterator[str]:
        """Yield its files, relative to `base`. A hostile manifest can make them all but endless."""
        kind = next((name for level in reversed(self.levels) for name in _SEGMENTS if name in level), "")
        elements = [level[kind] for level in self.levels if kind in level]
        attributes = {name: value for element in elements for name, value in element.items()}
        for name in ("Initialization", "RepresentationIndex"):
            yield from filter(None, (each.get("sourceURL") for each in islice(_inherited(elements, name), 1)))
        if kind == "SegmentTemplate":
            yield from self._from_template(attributes, next(_inherited(elements, "SegmentTimeline"), None))
        elif kind == "SegmentList":
            yield from (each.get("media") or self.base for each in _inherited(elements, "SegmentURL"))
        else:
            yield self.base

    def _from_template(self, attributes: dict[str, str], timeline: Any) -> Iterator[str]:
        if header := self._format_of(attributes.get("initialization", "")):
            yield header.format(Number=0, Time=0)
        media = self._format_of(attributes.get("media", ""))
        last = whole_number(attributes.get("endNumber"), -1)
        for number, time in _segments(attributes, timeline, self.span) if media else ():
            if number > last >= 0:
                return
            yield media.format(Number=number, Time=time)

    def _format_of(self, template: str) -> str:
        """Turn a template into a format string, in which only the number and the time are left to fill."""

        def field(identifier: re.Match[str]) -> str:
            name, width, letter = identifier.groups()
            form = f"0{width or 1}{letter if letter in ('x', 'X', 'o') else 'd'}"
            if name == "RepresentationID":
                return _literal(self.element.get("id", "")[:200])
            if name == "Bandwidth":
                return format(self.bandwidth, form)
            return f"{{{name}:{form}}}" if name else "$"

        text = _IDENTIFIER.sub(field, _literal(template)) if len(template) <= MAX_TEMPLATE else ""
        return text if len(text) <= MAX_TEMPLATE else ""


@dataclass
class AdaptationSet:
    element: Any
    representations: list[Representation]
    is_video: bool

    def best(self) -> Representation:
        """Return the representation that wabac.js picks, or else the smallest."""
        candidates = playable(self.representations)
        best = None
        for each in candidates:
            if 0 < each.pixels <= GOOD_PIXELS:
                best = each if each.pixels > (best.pixels if best else 0) else best
            elif (best.bandwidth if best else 0) < each.bandwidth <= GOOD_BANDWIDTH:
                best = each
        return best or min(candidates, key=lambda each: each.bandwidth)


class Manifest:
    """`when` is the time of its fetching, which says what a broadcast had on offer. One that is malformed is empty."""

    def __init__(self, content: bytes, url: str, when: datetime) -> None:
        self.periods: list[list[AdaptationSet]] = []
        self.is_cut = content.count(b"<") > 2 * MAX_ELEMENTS or bool(_OVERLOADED_TAG.search(content))
        self._left = MAX_REPRESENTATIONS
        try:
            parser = etree.XMLParser(recover=True, resolve_entities=False)
            self._root: Any = None if self.is_cut else etree.fromstring(content.lstrip(), parser)
        except etree.XMLSyntaxError:
            self._root = None
        if self._root is None:
            return
        base = _base(url, _children(self._root))
        for period, span in _periods(self._root, when):
            level = _children(period)
            elements = islice(period.iterchildren("{*}AdaptationSet"), MAX_TRACKS)
            sets = (self._set(element, _base(base, level), span, level) for element in elements)
            self.periods.append([each for each in sets if each.representations])

    def without(self, unwanted: Iterable[Representation]) -> bytes:
        """Return the manifest less these representations, and less the sets that have no other."""
        for representation in unwanted:
            owner = representation.element.getparent()
            owner.remove(representation.element)
            if owner.find("{*}Representation") is None:
                owner.getparent().remove(owner)
        return etree.tostring(self._root, xml_declaration=True, encoding="utf-8")

    def _set(self, element: Any, base: str, span: _Span, period: dict[str, Any]) -> AdaptationSet:
        level = _children(element)
        base = _base(base, level)
        children = list(islice(element.iterchildren("{*}Representation"), MAX_TRACKS))
        self.is_cut |= len(children) > self._left
        representations = []
        types = element.get("contentType", "")
        for child in children[: self._left]:
            stated = dict(element.items()) | dict(child.items())
            types += stated.get("mimeType", "")
            own = _children(child)
            pixels = whole_number(stated.get("width")) * whole_number(stated.get("height"))
            quality = (whole_number(stated.get("bandwidth")), pixels, stated.get("codecs", ""))
            representations.append(Representation(*quality, child, _base(base, own), span, [period, level, own]))
        self._left -= len(representations)
        return AdaptationSet(element, representations, "video" in types)


def sets_to_take(period: list[AdaptationSet]) -> list[AdaptationSet]:
    """Return one set with the picture, if there is any, and then every sound track and subtitle."""
    videos = [each for each in period if each.is_video]
    # An essential property marks previews for seeking, and pictures that need a special screen.
    videos.sort(key=lambda each: (_has_essential_property(each), not each.best().plays_everywhere))
    return videos[:1] + [each for each in period if not each.is_video]


def _has_essential_property(track: AdaptationSet) -> bool:
    return track.element.find("{*}EssentialProperty") is not None


def _children(element: Any) -> dict[str, Any]:
    """Return the first child of each name that says where files are."""
    names = [f"{{*}}{name}" for name in ("BaseURL", *_SEGMENTS)]
    return {child.tag.rpartition("}")[2]: child for child in element.iterchildren(*names, reversed=True)}


def _inherited(elements: list[Any], name: str) -> Iterator[Any]:
    """Yield the children with this name of the innermost element that has any."""
    for element in reversed(elements):
        if element.find(f"{{*}}{name}") is not None:
            yield from element.iterchildren(f"{{*}}{name}")
            return


def _base(base: str, level: dict[str, Any]) -> str:
    reference = (level["BaseURL"].text or "").strip() if "BaseURL" in level else ""
    return (reference and resolve(base, reference)) or base


def _periods(root: Any, when: datetime) -> Iterator[tuple[Any, _Span]]:
    periods = list(islice(root.iterchildren("{*}Period"), MAX_REPRESENTATIONS))
    starts = [_seconds(period.get("start")) for period in periods]
    ends = [*starts[1:], _seconds(root.get("mediaPresentationDuration"))]
    on_air = _seconds_on_air(root, when)
    kept = min(_seconds(root.get("timeShiftBufferDepth")) or LIVE_SECONDS, LIVE_SECONDS)
    start = Fraction(0)
    for period, stated_start, end in zip(periods, starts, ends, strict=False):
        start = start if stated_start is None else stated_start
        length = _seconds(period.get("duration"))
        if length is None and end is not None:
            length = end - start
        if on_air is None:
            yield period, _Span(Fraction(0), length, length is None or length > MAX_SECONDS)
        else:
            edge = on_air - start if length is None else min(on_air - start, length)
            yield period, _Span(max(on_air - start - kept, Fraction(0)), edge, is_endless=True)
        start += length or 0


def _seconds_on_air(root: Any, when: datetime) -> Fraction | None:
    if root.get("type") != "dynamic":
        return None
    try:
        began = datetime.fromisoformat(root.get("availabilityStartTime", ""))
    except ValueError:
        return None
    return Fraction((when - began.replace(tzinfo=began.tzinfo or UTC)).total_seconds())


def _seconds(duration: str | None) -> Fraction | None:
    parts = _DURATION.fullmatch((duration or "").strip()[:100])
    if not parts:
        return None
    return sum((Fraction(number or 0) * unit for number, unit in zip(parts.groups(), _UNITS, strict=True)), Fraction(0))


def _segments(attributes: dict[str, str], timeline: Any, span: _Span) -> Iterator[tuple[int, int]]:
    """Yield each segment's number and time."""
    first = whole_number(attributes.get("startNumber"), 1)
    scale = max(whole_number(attributes.get("timescale"), 1), 1)
    offset = whole_number(attributes.get("presentationTimeOffset"))
    duration = whole_number(attributes.get("duration"))
    if timeline is not None:
        yield from _timeline(timeline, first, None if span.end is None else offset + span.end * scale)
    elif duration <= 0:
        yield first, offset
    else:
        begin = math.floor(span.start * scale / duration)
        indexes = count(begin) if span.end is None else range(begin, math.ceil(span.end * scale / duration))
        yield from ((first + index, offset + index * duration) for index in indexes)


def _timeline(timeline: Any, number: int, end: Fraction | None) -> Iterator[tuple[int, int]]:
    time = 0
    for entry in timeline.iterchildren("{*}S"):
        time = whole_number(entry.get("t"), time)
        number = whole_number(entry.get("n"), number)
        duration = whole_number(entry.get("d"))
        if duration <= 0:
            return
        times = whole_number(entry.get("r")) + 1
        if times <= 0:  # until the next entry, or the period's end
            following = next(entry.itersiblings("{*}S"), None)
            until = end if following is None else whole_number(following.get("t"), time)
            times = MAX_LIVE_PARTS if until is None else max(math.ceil(Fraction(until - time) / duration), 1)
        yield from ((number + index, time + index * duration) for index in range(times))
        number += times
        time += times * duration


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
