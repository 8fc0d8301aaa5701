"""Pictures whose size is in their address, so that a script or the reader's screen decides which address is used."""

import re

USUAL_WIDTH = 1200  # one is enough: replay answers a request for another size with the one that it has

_PLACEHOLDER = re.compile(r"(?<!\$)(?:\{\{?|%7B)(w|width|size|h|height)(?:\}\}?|%7D)", re.IGNORECASE)
_WIDTH = re.compile(r"[0-9]{2,4}")
_SIZE_NAMES = r"w|h|(?:max-?|im)?(?:width|height)|mw|mh|wid|hei|size|resize|fit|dpr|q|quality"
_IN_QUERY = re.compile(rf"(?<=[?&])(?:{_SIZE_NAMES})=[0-9](?:[0-9.,x]|%2c|px)*+(?:&|$)")
_IN_PATH = re.compile(
    r"(?<=[/,:])(?:w|h|q|dpr|width|height|quality)[_=:-][0-9][0-9.]*+(?=[/,])"  # /w_400,h_300/
    r"|(?<=[/_.-])(?:[0-9]{3,4}x[0-9]{0,4}|x[0-9]{3,4}|[0-9]{3,4}w|w[0-9]{3,4})(?=[/_.@-]|$)"  # -400x300.jpg
    r"|(?<=/)[0-9]{2,4}px(?=-)|(?<=@)[1-4]x(?=\.)"
)


def with_size(template: str, widths: str = "") -> str:
    """Fill in an address such as photo_{width}x.jpg. `widths` lists those that the page offers, if it does."""
    offered = [int(width) for width in _WIDTH.findall(widths[:200])]
    width = min(offered, key=lambda each: abs(each - USUAL_WIDTH), default=USUAL_WIDTH)
    return _PLACEHOLDER.sub(lambda name: str(width * 2 // 3 if name[1][0] in "hH" else width), template)


def around_sizes(key: str) -> list[str]:
    """Return the pieces of an address's look-up key that stay the same at every size. One piece means no size."""
    path, mark, query = key.partition("?")
    pieces = _IN_PATH.split(path)
    rest, count = _IN_QUERY.subn("", mark + query)
    return [*pieces, rest.rstrip("&")] if count else [*pieces[:-1], pieces[-1] + rest]


def size_in(key: str) -> int:
    """Return the largest measure that an address states."""
    sizes = "".join(f" {size}" for size in _IN_PATH.findall(key.partition("?")[0]) + _IN_QUERY.findall(key))
    return max(map(int, _WIDTH.findall(sizes.replace("%2c", " "))), default=0)
