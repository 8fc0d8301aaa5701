"""Whether a capture shows the same site as the one before it."""

from crawler.content.fingerprints import brief_hash, differ, fingerprint_of
from qa.checks.evidence import Evidence, gather
from qa.models import Check


def capture_fingerprint(evidence: Evidence) -> str:
    """Return a hash of the list of pages and of the site's other files, then the fingerprint of each page read."""
    files = sorted(
        row.url if row.is_html else row.digest
        for row in evidence.files
        if evidence.is_own(row.url) and (row.is_html or not row.mime.endswith(("xml", "json", "script", "css")))
    )
    pages = (evidence.readings.get(row.url) for row in evidence.steady_sample)
    return " ".join([brief_hash("\n".join(files), 4), *(fingerprint_of(page.lines) for page in pages if page)])


def is_same(one: str, other: str) -> bool:
    """Return whether the fingerprints of two captures show no change."""
    ones = one.split(" ")
    others = other.split(" ")
    return len(ones) == len(others) and not any(map(differ, ones, others))


def restore_fingerprint(check: Check) -> None:
    """Work out, without saving it, the fingerprint of a site's first capture, or one that an upgrade has emptied.

    A run of unchanged captures that the old method found stands only if the run's first capture agrees.
    """
    if check.fingerprint:
        return
    check.fingerprint = capture_fingerprint(gather([check.capture])[0])
    first = check.same_since and Check.objects.done().filter(site=check.site_id, at=check.same_since).first()
    if not (first and is_same(check.fingerprint, capture_fingerprint(gather([first.capture])[0]))):
        check.same_since = None
        check.same_count = 1
