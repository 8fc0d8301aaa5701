"""Telling when a web page came back, with a status of success, in place of a stylesheet, a script or a picture.

Replay, the checks and a patch's report all go by this, so that they agree on which copy is the good one.
"""

import re
from typing import Protocol

_FILE_NAME = re.compile(r"\.(css|m?js|woff2?|[ot]tf|eot|svg|png|gif|jpe?g|webp|avif|ico)$", re.IGNORECASE)


class Copy(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def status(self) -> int: ...
    @property
    def mime(self) -> str: ...


def is_named_as_file(url: str) -> bool:
    """Return whether an address, or its key, ends as those of stylesheets, scripts, fonts and pictures do."""
    return bool(_FILE_NAME.search(url.partition("?")[0]))


def is_page(copy: Copy) -> bool:
    return 200 <= copy.status < 300 and "html" in copy.mime


def stands_in_for(page: Copy, file: Copy, *, same_capture: bool) -> bool:
    """Return whether, of two copies of one address, the first is a web page in place of the second.

    It takes both to tell: a wiki's File:Map.png is a web page by right.
    """
    if not is_page(page) or is_page(file) or file.status != 200:
        return False
    if is_named_as_file(page.url) or file.mime == "text/css":
        return True
    return same_capture and file.mime.startswith(("image/", "font/"))
