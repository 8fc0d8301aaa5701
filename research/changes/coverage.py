"""When a capture that lacks a page shows that the page was not on the site.

The crawl log is the witness. It names every address that was tried, whatever has been closed or erased since.
"""

from array import array
from bisect import bisect_left
from functools import lru_cache

from acquisition.models import Capture
from crawler.frontier import Hop
from crawler.log import read_log
from crawler.outcome import read_outcome
from crawler.statuses import Status
from crawler.surt import url_key
from research.changes.pages import OwnPages, checksum_of, page_number
from research.models import CaptureSummary

NOT_THERE = (404, 410)
_WIDE_SCOPES = ("directory", "host", "domain")
_REACH = ("seeds", "routed_seeds", "scope", "scope_prefixes", "max_hops", "rules", "robots", "steps")
_REQUISITES = (Hop.EMBED, Hop.SPECULATIVE, Hop.PREREQUISITE)
_ON_PURPOSE = (Status.OUT_OF_SCOPE, Status.EXCLUDED)


def coverage_of(capture: Capture, *, is_sound: bool) -> dict[str, object]:
    """Return the fields of a finished capture's summary. `is_sound` is what its checks say."""
    settings = capture.crawl_settings
    is_wide = not capture.is_imported and not capture.is_test and settings.get("scope") in _WIDE_SCOPES
    ended = read_outcome(capture.folder) if is_wide else None
    if not ended:
        return {"reach": "", "is_whole": False, "reached": b"", "missed": b""}
    outcome = ended[0]
    is_whole = is_sound and not (outcome.limit or outcome.interrupted or outcome.left or capture.stopped_early)
    own = OwnPages(capture)
    reached: set[int] = set()
    missed: set[int] = set()
    for line in read_log(capture.folder):
        is_file = line.hops.rstrip(Hop.REDIRECT).endswith(_REQUISITES) and "html" not in line.mime
        if line.status in _ON_PURPOSE or is_file or line.url not in own:
            continue
        is_answered = 200 <= line.status < 400 or line.status in NOT_THERE
        (reached if is_answered else missed).add(page_number(url_key(line.url)))
        is_whole = is_whole and line.status != Status.TOO_MANY_HOPS
    means = (capture.added_rules, capture.signed_in, bool(capture.has_renderings))
    return {
        "reach": checksum_of([settings.get(name) for name in _REACH], means),
        "is_whole": is_whole,
        "reached": array("q", sorted(reached)).tobytes(),
        "missed": array("q", sorted(missed - reached)).tobytes(),
    }


class Coverage:
    """Answers for one site's captures, whose lists it reads as they are needed."""

    def __init__(self) -> None:
        self._lists = lru_cache(100)(_lists_of)
        self._went_as_far = lru_cache(1000)(self._compare)

    def lacks(self, whole: int, page: int, holder: int) -> bool:
        """Return whether the capture `whole` would have got a page that `holder` has, had it been on the site."""
        if not self._went_as_far(whole, holder):
            return False
        _reach, reached, missed = self._lists(whole)
        return _holds(self._lists(holder)[1], page) and not (_holds(reached, page) or _holds(missed, page))

    def _compare(self, whole: int, holder: int) -> bool:
        """Return whether the first went wherever the second did. A page that failed may be the only way to others."""
        reach, _reached, missed = self._lists(whole)
        other_reach, reached, _missed = self._lists(holder)
        return reach == other_reach and not any(_holds(reached, page) for page in missed)


def _lists_of(capture: int) -> tuple[str, array, array]:
    found = CaptureSummary.objects.filter(pk=capture).values_list("reach", "reached", "missed").first()
    reach, reached, missed = found or ("", b"", b"")
    return reach, array("q", bytes(reached)), array("q", bytes(missed))


def _holds(pages: array, page: int) -> bool:
    index = bisect_left(pages, page)
    return index < len(pages) and pages[index] == page
