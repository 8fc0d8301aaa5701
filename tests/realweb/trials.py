"""Trying one site, live or through the archive, and adding up the results."""

import time
from argparse import Namespace
from dataclasses import dataclass, field

from playwright.sync_api import Browser

from tests.realweb.archive import Archive
from tests.realweb.reader import Reader
from tests.realweb.servers import live
from tests.realweb.site import Site, side_effects


@dataclass
class Result:
    site: Site
    failed_visits: list[str] = field(default_factory=list)
    side_effects: list[str] = field(default_factory=list)
    unnoticed_changes: list[str] = field(default_factory=list)
    is_wasteful: bool = False
    is_called_complete: bool = False


def try_live(site: Site, url: str, browser: Browser, options: Namespace) -> Result:
    """Check the site itself: each visit works and changes nothing, and each of its changes is noticed."""
    result = Result(site)
    reader = Reader(browser, options.wait, url)
    with live(site, url, options.cache):
        result.failed_visits = _visit_all(site, reader, options)
        result.side_effects = _take_side_effects(site)
        for name, steps in site.changes.items():
            reader.visit(steps, options.keep / f"{site.name} {name}.png", until=lambda: bool(side_effects))
            if _take_side_effects(site) != [f"{site.name}: {name}"]:
                result.unnoticed_changes.append(f"{site.name}: {name}")
    return result


def try_archived(site: Site, url: str, browser: Browser, empty: Archive, options: Namespace) -> Result:
    """Capture the site, stop it, and make its visits in replay."""
    result = Result(site)
    archive = empty.copy(options.keep / site.name)  # its own, so that it borrows no other site's copy of a script
    archive.add_site(site.name, url + site.seed)
    with live(site, url, options.cache):
        began = time.monotonic()
        if options.crawler:
            ended = archive.import_crawl(options.crawler, url + site.seed, options.limit)
        else:
            ended = archive.capture(options.limit)
        seconds = time.monotonic() - began
    result.side_effects = _take_side_effects(site)

    count = archive.request_count()
    result.is_wasteful = not ended or count > site.most_requests
    counted = count if ended else "no end of"
    print(f"{site.name}: {counted} requests (at most {site.most_requests}), {seconds:.0f} s", flush=True)
    verdict = archive.verdict()
    if options.no_browser and verdict.completeness is None:  # a capture that broke down would otherwise pass
        raise SystemExit(f"{site.name}: the capture failed, or was not checked. Its archive is in {archive.folder}.")
    result.is_called_complete = verdict.is_complete
    print(f"{site.name}: QA calls it {verdict}", flush=True)

    with archive.replay() as prefix:
        result.failed_visits = _visit_all(site, Reader(browser, options.wait, url, prefix), options)
    return result


def _visit_all(site: Site, reader: Reader, options: Namespace) -> list[str]:
    """Return the names of the visits that fail."""
    failed = []
    for name, steps in site.visits.items():
        step = reader.visit(steps, options.keep / f"{site.name} {name}.png")
        print(f"{site.name}: {name}: {f'FAILS at {step}' if step else 'works'}", flush=True)
        if step:
            failed.append(name)
    return failed


def _take_side_effects(site: Site) -> list[str]:
    caused = [f"{site.name}: {name}" for name in dict.fromkeys(side_effects)]
    side_effects.clear()
    return caused


def report(results: list[Result], options: Namespace) -> bool:
    """Print the totals, and return whether the run passed."""
    visits = sum(len(result.site.visits) for result in results)
    failed = sum(len(result.failed_visits) for result in results)
    wasteful = [result.site.name for result in results if result.is_wasteful]
    caused = [name for result in results for name in result.side_effects]
    unnoticed = [name for result in results for name in result.unnoticed_changes]
    overrated = [result.site.name for result in results if result.failed_visits and result.is_called_complete]

    if options.live:
        print(f"Changes that were made and not noticed: {_listed(unnoticed)}")
    else:
        print(f"Called complete though a visit fails: {_listed(overrated)}")
    worked = f"{visits - failed} of {visits} visits work"
    print(f"{worked}; too many requests on: {_listed(wasteful)}; side effects: {_listed(caused)}")
    # Without a browser many visits must fail, and what counts is that the curator is told.
    lost = overrated if options.no_browser else failed
    return not (lost or wasteful or caused or unnoticed)


def _listed(names: list[str]) -> str:
    return ", ".join(names) or "none"
