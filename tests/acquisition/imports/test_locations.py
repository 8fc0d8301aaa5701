import random

from acquisition.imports.matching import _NORMAL_URL
from crawler.urls import resolve

HOSTS = ["a.example", "-a--b.c", "xn--a.example", "a.xn--a", "0x1.a", "a.0x1", "1.2", "A.b", "a..b", "a.b.", "a.b:80"]
PIECES = ["a", "1", "-", ".", "..", "/", "~", "_", "%2e", "A", "?", "#", " ", "é", "\n"]


def test_a_url_that_is_taken_as_normal_would_not_be_changed_by_the_parser():
    rng = random.Random(0)
    urls = {f"http://{rng.choice(HOSTS)}/{''.join(rng.choices(PIECES, k=rng.randrange(6)))}" for _ in range(10_000)}
    normal = list(filter(_NORMAL_URL.fullmatch, urls))
    assert len(normal) > 100 and [resolve(url, "") for url in normal] == normal
