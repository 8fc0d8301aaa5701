"""The renditions of a streamed film, whether HLS or DASH lists them, and which of them to take."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

MAX_PARTS = 20_000  # of one film: five hours of picture and sound, in parts of two seconds
MAX_LIVE_PARTS = 150  # of each track of a broadcast, or of a film that claims to be endless
MAX_SECONDS = 48 * 3600  # a longer film counts as endless
MAX_TRACKS = 40  # renditions, sound tracks or subtitles that are looked at in one list

# The limits of wabac.js, which ReplayWeb.page uses too. Choosing as it does lets an export play there.
GOOD_PIXELS = 1280 * 720
GOOD_BANDWIDTH = 2_000_000

_RARELY_PLAYED = re.compile(r"hvc1|hev1|dvh[1e]|[ae]c-[34]")  # by some browsers only
_SOUND_ONLY = re.compile(r"\s*(mp4a|opus|flac)[^,]*", re.IGNORECASE)


@dataclass(eq=False)
class Rendition:
    bandwidth: int  # bits a second
    pixels: int  # 0 if they are not stated
    codecs: str

    @property
    def plays_everywhere(self) -> bool:
        return not _RARELY_PLAYED.search(self.codecs)

    @property
    def is_sound(self) -> bool:
        return not self.pixels and bool(_SOUND_ONLY.fullmatch(self.codecs))

    def bytes_in(self, seconds: float) -> float:
        return self.bandwidth * seconds / 8


R = TypeVar("R", bound=Rendition)


def playable(renditions: Sequence[R]) -> list[R]:
    """Return those that have a picture and that every browser plays, as far as there are any."""
    shown = [each for each in renditions if not each.is_sound] or list(renditions)
    return [each for each in shown if each.plays_everywhere] or shown


def smaller_than(chosen: R, renditions: Sequence[R]) -> list[R]:
    """Return the renditions that take fewer bytes, the largest first."""
    smaller = (each for each in playable(renditions) if each.bandwidth < chosen.bandwidth)
    return sorted(smaller, key=lambda each: -each.bandwidth)


def whole_number(text: str | None, default: int = 0) -> int:
    """Return the number in a manifest's attribute, or the default if it is not a plain one."""
    text = (text or "").strip()
    return int(text) if re.fullmatch(r"-?[0-9]{1,20}", text) else default
