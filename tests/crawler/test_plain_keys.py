import random

from crawler import surt

LABELS = (
    "www",
    "www2",
    "wwwx",
    "a",
    "b-c",
    "-",
    "xn--bcher-kva",
    "org",
    "0",
    "1",
    "08",
    "127",
    "255",
    "256",
    "0x7f",
    "X",
    "x" * 70,
)
PORTS = ("", "", "", ":80", ":443", ":8080", ":080", ":0", ":59999", ":65536", ":")
STEPS = (
    "",
    ".",
    "..",
    ".a",
    "a.",
    "a..b",
    "A",
    "index.HTML",
    "~me",
    "_",
    "a-b",
    "%41",
    "(S(abc))",
    "a?b=1",
    "a#b",
    "é",
)


def test_the_quick_key_is_the_librarys():
    draw = random.Random(21)
    quick = 0
    for _round in range(4000):
        labels = LABELS[8:14] if draw.random() < 0.3 else LABELS
        host = ".".join(draw.choices(labels, k=draw.choice((1, 2, 3, 4, 4, 5))))
        path = "".join(f"/{step}" for step in draw.choices(STEPS, k=draw.randrange(3)))
        url = f"{draw.choice(('http', 'https'))}://{host}{draw.choice(PORTS)}{path}"
        assert surt.url_key(url) == surt._any_key(url), url
        quick += bool(surt._PLAIN_URL.fullmatch(url))
    assert quick > 500
