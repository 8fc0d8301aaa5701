"""Links in HLS playlists (RFC 8216)."""

import re

from crawler.frontier import Hop
from crawler.links.found import Found

_REFERENCE = re.compile(r'^[ \t]*([^#\s].*)|^#EXT.*?[:,]URI="([^"\n]*)"', re.MULTILINE)


def extract(text: str, found: Found) -> None:
    for reference in _REFERENCE.finditer(text):
        found.add(reference[1] or reference[2], Hop.EMBED)
