"""Which of the requests that failed in a visual check are losses."""

import re
from functools import cached_property
from urllib.parse import parse_qsl

from acquisition.index.error_pages import is_named_as_file
from crawler.actions import names_an_action
from crawler.statuses import Status
from qa.checks.evidence import Evidence
from qa.checks.requisite_weights import kind_of
from qa.models import Kind, ReplayedPage

MAX_BEACON_BYTES = 70  # of an answer: a blank pixel takes from 35 to 68

# Other findings speak for these, or the file is not there for a visitor either.
_EXPLAINED = (Status.ROBOTS, Status.EXCLUDED, Status.DNS_FAILED)
_ID = re.compile(r"(?=[a-zA-Z_-]*\d)[\w-]{8,}|0\.\d{6,}")


class ReplayMisses:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    def by_page(self) -> dict[str, list[tuple[str, str]]]:
        """Return the method and URL of each request that a replayed page made, and that the capture still lacks."""
        misses = {}
        for page in self._evidence.replayed:
            unanswered = ((each["method"], each["url"]) for each in page.failed_requests if not each["status"])
            misses[page.url] = [(method, url) for method, url in unanswered if self._is_loss(page, method, url)]
        return misses

    def _is_loss(self, page: ReplayedPage, method: str, url: str) -> bool:
        evidence = self._evidence
        if method == "GET" and (
            url in evidence.rows or (url in evidence.log and evidence.log[url].status in _EXPLAINED)
        ):
            return False
        if kind_of(url, None, None) in (Kind.TRACKER, Kind.ICON) or url in evidence.refused or names_an_action(url):
            return False
        if method == "GET" and not _has_random_id(url):
            return _shape(url) == url or _shape(url) not in self._unread_shapes
        # No capture can foresee these, and most are reports. One matters only if the page shows that it does.
        return page.is_poor and _shape(url) not in self._unread_shapes

    @cached_property
    def _unread_shapes(self) -> set[str]:
        """Return the shapes of the writes that were refused, and of beacons, whose answers were all but empty."""
        evidence = self._evidence
        answered = [row for row in evidence.rows.values() if row.is_good]
        empty = {_shape(row.url) for row in answered if row.size <= (MAX_BEACON_BYTES if "image" in row.mime else 2)}
        unread = empty.union(map(_shape, evidence.refused))
        return unread - {_shape(row.url) for row in answered if row.size > MAX_BEACON_BYTES}


def _has_random_id(url: str) -> bool:
    """Return whether a query holds what may differ on each visit. In a file's address that is only its version."""
    path, _mark, query = url.partition("?")
    if is_named_as_file(path) and not path.endswith(".gif"):
        return False
    return any(_ID.fullmatch(value or name) for name, value in parse_qsl(query, keep_blank_values=True))


def _shape(url: str) -> str:
    """Return an address without its query, and without the ids in its path."""
    *origin, path = url.partition("?")[0].split("/", 3)
    return "/".join([*origin, _ID.sub("*", path)])
