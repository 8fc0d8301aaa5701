"""Trying the institution's proxy, for an administrator."""

from contextlib import closing

from crawler.fetcher import Fetcher
from crawler.guard import Guard
from crawler.links.headers import TOKEN
from crawler.shortages import ProxyDownError
from crawler.statuses import FetchError

SECONDS = 20


def check_proxy(guard: Guard, url: str) -> str:
    """Ask for `url` as a capture would. Return "" if its site answers, or else what is wrong and how to mend it."""
    with closing(Fetcher(guard, TOKEN)) as fetcher:
        try:
            fetcher.fetch(url, method="HEAD", max_seconds=SECONDS).body.close()
        except (FetchError, ProxyDownError) as error:
            return str(error)
    return ""
