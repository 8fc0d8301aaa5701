"""Choosing among the formats that yt-dlp lists, and finding the files of each."""

from collections.abc import Callable, Iterator
from typing import Any

from crawler.embeds.extraction import LeftOut
from crawler.links import hls
from crawler.links.renditions import MAX_PARTS, Rendition
from crawler.urls import resolve

GOOD_HEIGHT = 720
MAX_SUBTITLES = 20  # languages

Format = dict[str, Any]  # as yt-dlp gives it

_PROTOCOLS = ("https", "http", "http_dash_segments", "m3u8_native", "m3u8")  # the simplest to replay first
_UNPLAYED = ("flv", "f4v", "3gp", "avi", "wmv", "mhtml", "swf", "mpg", "mpeg", "ts")


def renditions(details: dict[str, Any], is_held: Callable[[str], bool]) -> list[list[Format]]:
    """Return each way to play the film, the best first: one format, or a picture and its sound."""
    formats = [each for each in reversed(details.get("formats") or [details]) if _is_playable(each)]
    sounds = [each for each in formats if each.get("vcodec") == "none"]
    pictures = [each for each in formats if each.get("vcodec") != "none"]

    def rank(picture: Format) -> tuple[object, ...]:
        height = min(filter(None, (picture.get("width"), picture.get("height"))), default=0)
        return (
            not is_held(picture["url"]),
            not Rendition(0, 0, picture.get("vcodec") or "").plays_everywhere,
            picture.get("acodec") == "none" and not sounds,
            max(height, GOOD_HEIGHT),
            -height,
            _PROTOCOLS.index(picture["protocol"]) // 2,
            picture.get("acodec") == "none",
            not (picture.get("vcodec") or "avc").startswith(("avc", "h264")),
        )

    chosen = [_with_sound(each, sounds) for each in sorted(pictures, key=rank)]
    return chosen or [[each] for each in sounds]


def _is_playable(each: Format) -> bool:
    is_empty = each.get("vcodec") == "none" and each.get("acodec") == "none"
    is_known = each.get("protocol") in _PROTOCOLS and bool(each.get("url"))
    return is_known and not is_empty and not each.get("has_drm") and each.get("ext") not in _UNPLAYED


def _with_sound(picture: Format, sounds: list[Format]) -> list[Format]:
    if picture.get("acodec") != "none" or not sounds:
        return [picture]

    def rank(sound: Format) -> tuple[object, ...]:
        return (
            not Rendition(0, 0, sound.get("acodec") or "").plays_everywhere,
            -(sound.get("language_preference") or 0),
            sound["protocol"] != picture["protocol"],
            sound.get("ext") == "webm" if picture.get("ext") != "webm" else sound.get("ext") != "webm",
        )

    return [picture, min(sounds, key=rank)]


def stated_size(each: Format, seconds: float | None) -> float:
    """Return about how many bytes a format takes, or 0 if nothing says."""
    return each.get("filesize") or each.get("filesize_approx") or (each.get("tbr") or 0) * 125 * (seconds or 0)


def is_in_parts(each: Format) -> bool:
    return bool(each.get("fragments")) or each.get("protocol", "").startswith("m3u8")


def dash_parts(each: Format) -> list[dict[str, Any]]:
    """Return a DASH format's parts, as `hls_parts` does."""
    if not isinstance(each["fragments"], list) or len(each["fragments"]) > MAX_PARTS:
        raise LeftOut("film-over-size")
    base = each.get("fragment_base_url") or each["url"]
    return [
        {"url": _absolute(base, part.get("url") or part["path"]), "duration": part.get("duration")}
        for part in each["fragments"]
    ]


def hls_parts(text: str, base: str) -> list[dict[str, Any]]:
    """Return each part's url and duration, with its range of bytes, key and iv if it has them. A header has no time."""
    if "#EXT-X-ENDLIST" not in text and "#EXT-X-PLAYLIST-TYPE:VOD" not in text:
        raise LeftOut("film-live" if "#EXTINF" in text else "film-not-found")
    parts = []
    for segment in hls.segments_in(text):
        if segment.encryption not in ("NONE", "AES-128"):
            raise LeftOut("film-unplayable")
        part: dict[str, Any] = {"url": _absolute(base, segment.reference), "duration": segment.seconds}
        if segment.span:
            part["range"] = [segment.span.start, segment.span.stop - 1]
        if segment.encryption == "AES-128":
            part |= {"key": _absolute(base, segment.key), "iv": segment.iv}
        parts.append(part)
        if len(parts) > MAX_PARTS:
            raise LeftOut("film-over-size")
    if not parts:
        raise LeftOut("film-not-found")
    return parts


def subtitles(details: dict[str, Any]) -> Iterator[tuple[str, Format]]:
    """Yield each language, with its subtitles in WebVTT or else in SubRip."""
    for language, offered in list((details.get("subtitles") or {}).items())[:MAX_SUBTITLES]:
        usable = [each for each in offered if each.get("ext") in ("vtt", "srt")]
        if usable:
            yield language, min(usable, key=lambda each: (is_in_parts(each), each["ext"] != "vtt"))


def _absolute(base: str, reference: str) -> str:
    url = resolve(base, reference)
    if not url:
        raise LeftOut("unusable-url")
    return url
