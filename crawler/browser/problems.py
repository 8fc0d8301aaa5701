"""What a curator should know of the pages that were not rendered."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from crawler.browser import chromium
from crawler.log import read_log


def troubles_in(folder: Path) -> Iterator[str]:
    counts = Counter(
        note for word in ("render-", "no-browser") for line in read_log(folder, word) for note in line.annotations
    )
    if count := counts["no-browser"]:
        yield f"{_pages(count)} needed a browser, and got none. {chromium.absence()}".strip()
    if count := counts["render-timeout"]:
        yield f"The browser ran out of time on {_pages(count)}: search the crawl log for render-timeout."
    if count := counts["render-failed"]:
        yield (
            f"The browser failed on {_pages(count)}: search the crawl log for render-failed. "
            "The server's log gives the cause."
        )


def _pages(count: int) -> str:
    return "1 page" if count == 1 else f"{count:,} pages"
