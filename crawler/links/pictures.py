"""Pictures whose size is in their address, so that a script or the reader's screen decides which address is used."""

import re

USUAL_WIDTH = 1200  # one is enough: replay answers a request for another size with the one that it has

_PLACEHOLDER = re.compile(r"(?<!\$)(?:\{\{?|%7B)(w|width|size|h|height)(?:\}\}?|%7D)", re.IGNORECASE)
_WIDTH = re.compile(r"[0-9]{2,4}")
_SIZE_NAMES = r"w|h|(?:max[-_]?|im|crop)?(?:width|height)|m[wh]|wid|hei|size|sz|resize|fit"
_SIZE_WORDS = r"thumb(?:nail)?|small|medium|large|full|orig(?:inal)?"
_SIZE_PARAMETER = (
    rf"(?:{_SIZE_NAMES})=(?=[^&]*[1-9][0-9])(?:[0-9]{{1,5}}+(?![0-9])|[.,x]|%2c|px)++"
    rf"|size=(?:{_SIZE_WORDS})|format=[0-9]{{3,4}}w|dpr=[0-9.]{{1,5}}"
)
_QUALITY = r"quality=[0-9]{1,3}|q=(?:[2-9][05]|100)"  # any other q may well say which picture is meant
_IN_QUERY = re.compile(rf"(?<=[?&])(?:{_SIZE_PARAMETER})(?:&|$)")
_LEFT_OUT_OF_QUERY = re.compile(rf"(?<=[?&])(?:{_SIZE_PARAMETER}|{_QUALITY})(?:&|$)")
# Not every figure is a size: fuji-x100.jpg, benz-w123.jpg and shed-10x12.jpg each name a picture of their own.
_IN_PATH = re.compile(
    r"(?<=[/,:])(?:w|h|q|dpr|width|height|quality)[_=:-][0-9][0-9.]*+(?=[/,])"  # /w_400,h_300/
    r"|(?<=[/_.-])(?:[1-9][0-9]{2,3}x[0-9]{0,4}|[0-9]{1,2}x[1-9][0-9]{2,3}|[1-9][0-9]{2,3}w"  # -400x300.jpg
    r"|32x32|48x48|50x50|60x60|64x64|72x72|75x75|80x80|96x96)(?=[/_.@-]|$)"
    r"|(?<=_)x[1-9][0-9]{1,2}0(?=[.@])|(?<=/)w[1-9][0-9]{1,2}0(?=/)|(?<=[/=])w[0-9]{2,4}-h[0-9]{2,4}(?=[/-]|$)"
    r"|(?<==)[swh][0-9]{2,4}(?=-|$)|(?<=/)[0-9]{2,4}px(?=-)|(?<=@)[1-4]x(?=\.)|(?<=-)scaled(?=\.)"
)
_PROGRAM = re.compile(r"\.(?:php|aspx?|ashx|cgi|jsp|pl)$")


def with_size(template: str, widths: str = "") -> str:
    """Fill in an address such as photo_{width}x.jpg. `widths` lists those that the page offers, if it does."""
    offered = [int(width) for width in _WIDTH.findall(widths[:200])]
    width = min(offered, key=lambda each: abs(each - USUAL_WIDTH), default=USUAL_WIDTH)
    return _PLACEHOLDER.sub(lambda name: str(width * 2 // 3 if name[1][0] in "hH" else width), template)


def states_size(key: str) -> bool:
    """Return whether an address's look-up key has a size in it."""
    path, mark, query = key.partition("?")
    if _PROGRAM.search(path) and not _LEFT_OUT_OF_QUERY.sub("", mark + query).strip("?"):
        return False  # nothing else would say which picture is meant, as in chart.php?w=12
    return bool(_IN_PATH.search(path) or _IN_QUERY.search(mark + query))


def around_sizes(key: str) -> list[str]:
    """Return the pieces of a look-up key that stay the same at every size."""
    path, mark, query = key.partition("?")
    folder, slash, name = path.rpartition("/")
    stem, dot, ending = name.rpartition(".")
    pieces = _IN_PATH.split(path)
    if len(pieces) == 1 and dot:  # another size may be stated before the ending
        pieces = [folder + slash + stem, dot + ending]
    return [*pieces, _LEFT_OUT_OF_QUERY.sub("", mark + query).rstrip("&")]


def size_in(key: str) -> int:
    """Return the largest measure that an address states."""
    sizes = "".join(f" {size}" for size in _IN_PATH.findall(key.partition("?")[0]) + _IN_QUERY.findall(key))
    return max(map(int, _WIDTH.findall(sizes.replace("%2c", " "))), default=0)
