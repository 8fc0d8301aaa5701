"""HLS playlists (RFC 8216). A master playlist lists variants, and the playlist of each lists its segments."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from crawler.links.renditions import (
    GOOD_PIXELS,
    MAX_LIVE_PARTS,
    MAX_PARTS,
    MAX_SECONDS,
    MAX_TRACKS,
    Rendition,
    playable,
    whole_number,
)

MAX_LINES = 10 * MAX_PARTS

_LINE = re.compile(r"\S[^\r\n]*")
_ATTRIBUTE = re.compile(r'[:,]\s*+([A-Z0-9-]++)=(?:"([^"]*+)"?|([^,]*+))')
_DURATION = re.compile(r"#EXTINF:\s*([0-9]{1,12}(?:\.[0-9]{1,20})?)")
_GROUP_TYPES = ("AUDIO", "SUBTITLES", "VIDEO")
_NEEDED = ("#EXT-X-MAP:", "#EXT-X-KEY:", "#EXT-X-SESSION-KEY:", "#EXT-X-SESSION-DATA:")
# Previews for seeking, other servers, and the pieces of a broadcast's newest segment.
_NOT_TAKEN = ("#EXT-X-I-FRAME-STREAM-INF", "#EXT-X-IMAGE-STREAM-INF", "#EXT-X-CONTENT-STEERING", "#EXT-X-PART")
_NOT_TAKEN_LIVE = ("#EXT-X-PRELOAD-HINT", "#EXT-X-RENDITION-REPORT", "#EXT-X-SERVER-CONTROL")


@dataclass(eq=False)
class Variant(Rendition):
    reference: str
    groups: dict[str, str]  # by their type
    companions: list[str]  # the playlists of its sound tracks and subtitles, and the keys of the whole film


class Parts(NamedTuple):
    references: list[str]
    seconds: float
    is_cut: bool


class Segment(NamedTuple):
    reference: str
    seconds: float | None  # a header has none
    span: range | None  # of bytes, if it is not the whole file
    encryption: str
    key: str
    iv: str  # in 32 hexadecimal digits


def is_master(text: str) -> bool:
    return "#EXT-X-STREAM-INF" in text


def variants_in(text: str) -> list[Variant]:
    variants: list[Variant] = []
    media: list[dict[str, str]] = []
    shared: list[str] = []
    stream: dict[str, str] | None = None
    for line in _lines(text):
        if line.startswith("#EXT-X-STREAM-INF"):
            stream = _attributes(line)
        elif line.startswith("#EXT-X-MEDIA:") and len(media) < 10 * MAX_TRACKS:
            media.append(_attributes(line))
        elif line.startswith(_NEEDED):
            shared.append(_attributes(line).get("URI", ""))
        elif stream is not None and not line.startswith("#") and len(variants) < 5 * MAX_TRACKS:
            variants.append(_variant(stream, line))
            stream = None
    for variant in variants:
        tracks = [each.get("URI", "") for each in media if _belongs(each, variant)]
        variant.companions = list(filter(None, shared + tracks))[:MAX_TRACKS]
    return variants


def best_of(variants: list[Variant]) -> Variant:
    """Return the first of the largest pictures up to a good size, or else the smallest."""
    variants = playable(variants)
    good = [each for each in variants if each.pixels <= GOOD_PIXELS]
    return max(good, key=lambda each: each.pixels) if good else min(variants, key=lambda each: each.pixels)


def parts_in(text: str) -> Parts:
    """Return the segments, keys and headers that a playlist lists. Byte ranges of one file give that file once."""
    references: dict[str, None] = {}
    seconds = 0.0
    count = 0
    for line in _lines(text):
        count += 1
        if not line.startswith("#"):
            references[line] = None
        elif duration := _DURATION.match(line):
            seconds += float(duration[1])
        elif line.startswith(_NEEDED) and (key := _attributes(line).get("URI")):
            references[key] = None
    limit = MAX_LIVE_PARTS if seconds > MAX_SECONDS else MAX_PARTS
    return Parts(list(references)[:limit], seconds, len(references) > limit or count == MAX_LINES)


def segments_in(text: str) -> Iterator[Segment]:
    """Yield what a player needs to know of each segment, after the first header if there is one."""
    key: dict[str, str] = {}
    number = 0
    seconds = 0.0
    span: range | None = None
    position = 0
    has_header = False

    def segment(reference: str, length: float | None, part: range | None) -> Segment:
        iv = key.get("IV", "")[2:] or f"{number:x}"
        return Segment(reference, length, part, key.get("METHOD", "NONE"), key.get("URI", ""), iv.zfill(32))

    for line in _lines(text):
        tag, _colon, value = line.partition(":")
        if not line.startswith("#"):
            yield segment(line, seconds, span)
            number += 1
            position = span.stop if span else 0
            span = None
        elif duration := _DURATION.match(line):
            seconds = float(duration[1])
        elif tag == "#EXT-X-BYTERANGE":
            span = _span(value, position)
        elif tag == "#EXT-X-MEDIA-SEQUENCE":
            number = whole_number(value)
        elif tag == "#EXT-X-KEY":
            key = _attributes(line)
        elif tag == "#EXT-X-MAP" and not has_header:
            has_header = True
            header = _attributes(line)
            yield segment(header.get("URI", ""), None, _span(header.get("BYTERANGE", ""), 0))


def with_only(text: str, references: Collection[str]) -> str:
    """Return a master playlist that offers only the variants with these references, and their companions."""
    kept = [each for each in variants_in(text) if each.reference in references]
    lines = []
    stream = ""
    for line in _lines(text):
        if line.startswith("#EXT-X-STREAM-INF"):
            stream = line
        elif not line.startswith("#"):
            lines += [stream, line] if line in references else []
        elif not line.startswith(_NOT_TAKEN) and not _is_unused_track(line, kept):
            lines.append(line)
    return "\n".join(lines) + "\n"


def ended(text: str) -> str:
    """Return the playlist of a broadcast as that of a film, so that a player does not wait for more."""
    if "#EXT-X-ENDLIST" in text or "#EXT-X-TARGETDURATION" not in text:
        return text
    lines = [line for line in _lines(text) if not line.startswith(_NOT_TAKEN + _NOT_TAKEN_LIVE)]
    return "\n".join([*lines, "#EXT-X-ENDLIST", ""])


def _span(text: str, position: int) -> range | None:
    """Read LENGTH@START. Without a start, the range begins at `position`."""
    length, _at, stated = text.partition("@")
    start = whole_number(stated, position)
    return range(start, start + whole_number(length)) or None


def _lines(text: str) -> Iterator[str]:
    return (line[0].rstrip() for line in islice(_LINE.finditer(text.removeprefix("\ufeff")), MAX_LINES))


def _attributes(line: str) -> dict[str, str]:
    return {name: quoted or bare.strip() for name, quoted, bare in _ATTRIBUTE.findall(line[:10_000])}


def _variant(stream: dict[str, str], reference: str) -> Variant:
    width, _, height = stream.get("RESOLUTION", "").lower().partition("x")
    return Variant(
        bandwidth=whole_number(stream.get("AVERAGE-BANDWIDTH") or stream.get("BANDWIDTH")),
        pixels=whole_number(width) * whole_number(height),
        codecs=stream.get("CODECS", ""),
        reference=reference,
        groups={kind: stream.get(kind, "") for kind in _GROUP_TYPES},
        companions=[],
    )


def _belongs(track: dict[str, str], variant: Variant) -> bool:
    return variant.groups.get(track.get("TYPE", "")) == track.get("GROUP-ID", "")


def _is_unused_track(line: str, variants: list[Variant]) -> bool:
    track = _attributes(line) if line.startswith("#EXT-X-MEDIA:") else {}
    return "URI" in track and not any(_belongs(track, variant) for variant in variants)
