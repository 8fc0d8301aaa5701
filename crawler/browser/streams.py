"""Films that come in parts. A player gets the manifest alone, from which the plain engine then fetches the film."""

import re

from crawler.browser.proxy import Answer, Request
from crawler.urls import resolve

MAX_PARTS = 200  # of a playlist; a player asks for the first or the last

_LISTED = re.compile(r'^[^#\s].*|(?<=URI=")[^"]+', re.MULTILINE)
_SEGMENT = re.compile(r"\.(?:m4[sav]|mp4|ts|aac|web[ma]|cmf[vat]|dash|ismv|isma)$", re.IGNORECASE)
FILM = re.compile(r"\.(?:m3u8|mpd|mp[34]|m4[av]|web[ma]|og[gva]|mov|wav)$", re.IGNORECASE)


class Streams:
    """What one page's players have asked for."""

    def __init__(self) -> None:
        self.has_film = False
        self._has_manifest = False
        self._parts: set[str] = set()

    def is_part(self, request: Request) -> bool:
        """Return whether this is a rendition or a segment of a film whose manifest is known."""
        location = request.url.partition("?")[0]
        is_whole_file = request.headers.get("range") == "bytes=0-"  # as a video element asks
        self.has_film |= is_whole_file or bool(FILM.search(location))
        return location in self._parts or (self._has_manifest and not is_whole_file and bool(_SEGMENT.search(location)))

    def note(self, request: Request, answer: Answer) -> None:
        head = answer.body[:1000]
        is_playlist = head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"#EXTM3U")
        self._has_manifest |= is_playlist or (b"<MPD" in head and "html" not in answer.mime)
        self.has_film |= self._has_manifest or answer.mime.startswith(("video/", "audio/"))
        if is_playlist:
            listed = _LISTED.findall(answer.body.decode(errors="replace"))
            urls = (resolve(request.url, name.strip()) or "" for name in {*listed[:MAX_PARTS], *listed[-MAX_PARTS:]})
            self._parts |= {url.partition("?")[0] for url in urls} - {request.url.partition("?")[0]}
