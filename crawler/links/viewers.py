"""The file that a viewer or a player is told to show, as in viewer.html?file=/minutes.pdf."""

import re
from urllib.parse import unquote

from crawler.frontier import Hop
from crawler.links.found import Found
from crawler.urls import host_of, origin_of

_FILE = re.compile(
    r"[^?#]*[^/?#]\.(?:pdf|epub|docx?|xlsx?|pptx?|od[tsp]|djvu|mp[34d]|m4[av]|m3u8|webm|og[gav]|flv|vtt|srt"
    r"|jpe?g|png|gif|webp|svg|tiff?|(?:geo)?json|kml|gpx|csv|md|gl(?:b|tf))(?:[?#].*)?",
    re.IGNORECASE,
)
_PARAMETER = re.compile(r"[?&#]([^?&#=]*+)=([^&#]++)")
_FILE_NAMES = {"file", "pdf", "doc", "document", "manifest", "video", "audio"}
MAX_FILES = 5


def extract(viewer: str, found: Found) -> None:
    """Add the files that the query or the fragment of a viewer's address names. They are relative to the viewer."""
    base = viewer.partition("#")[0]
    parameters = ((name.lower(), unquote(value)) for name, value in _PARAMETER.findall(viewer))
    files = [value for name, value in parameters if _is_file(name, value)]
    for reference in files[:MAX_FILES]:
        found.add(reference, Hop.SPECULATIVE, base)


def extract_own(viewer: str, found: Found) -> None:
    """Add the site's own files that a link opens in another site's viewer. That viewer itself is not captured."""
    for _name, value in _PARAMETER.findall(viewer) if host_of(found.base).partition(":")[0] in viewer else ():
        url = unquote(value)
        if url.startswith(origin_of(found.base) + "/") and _FILE.fullmatch(url):
            found.add(url, Hop.INFERRED)


def _is_file(name: str, value: str) -> bool:
    if name in _FILE_NAMES and value.startswith(("/", "./", "../", "http://", "https://")):
        return True
    # A name such as File:Map.png is a page's title.
    return bool(_FILE.fullmatch(value)) and (":" not in value.partition("/")[0] or value.startswith("http"))
