"""Capture sites made with real software, stop them, and do in replay what a reader does on each.

It needs root, npm and some Debian packages, and says which are missing. After npm's install it runs in a network
namespace of its own, so that no request can leave the machine.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.realweb import machine
from tests.realweb.archive import Archive
from tests.realweb.servers import build
from tests.realweb.site import PORT, Site
from tests.realweb.sites import SITES
from tests.realweb.trials import report, try_archived, try_live


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.realweb", description=__doc__)
    add = parser.add_argument
    add("--only", type=named_sites, default=SITES, metavar="NAME,NAME", help="these sites alone")
    add("--gleanery", default=str(Path(sys.executable).with_name("gleanery")), metavar="PATH", help="the command")
    add("--cache", type=Path, default=Path.home() / ".cache/gleanery-realweb", help="where the sites are built, once")
    add("--rebuild", action="store_true", help="build the sites again, after you have edited them")
    add("--keep", type=Path, help="a new folder for the archives and for screenshots of failed visits")
    add("--wait", type=float, default=15, help="seconds for each step")
    add("--limit", type=float, default=900, help="seconds for each capture")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--live", action="store_true", help="capture nothing, and visit the live sites: all must pass")
    add("--no-browser", action="store_true", help="capture without one: QA must then admit every loss")
    add("--engine", help="capture with `gleanery crawl` and this engine")
    add("--crawler", metavar="'COMMAND {seed} {out}'", help="import the WARC files of another crawler")

    options = parser.parse_args()
    if options.keep and options.keep.exists() and any(options.keep.iterdir()):
        parser.error(f"{options.keep} is not empty. Name a new folder.")
    if options.engine:
        options.crawler = f"{options.gleanery} crawl {{seed}} --out {{out}} --delay 0 --engine {options.engine}"
    options.cache = options.cache.resolve()
    return options


def named_sites(text: str) -> list[Site]:
    names = text.split(",")
    known = [site.name for site in SITES]
    for name in names:
        if name not in known:
            raise argparse.ArgumentTypeError(f"“{name}” is not one of {', '.join(known)}")
    return [site for site in SITES if site.name in names]


def main() -> int:
    options = arguments()
    machine.prepare(options.only, options.cache)
    options.keep = (options.keep or Path(tempfile.mkdtemp(prefix="realweb-"))).resolve()
    options.keep.mkdir(parents=True, exist_ok=True)
    print(f"Archives and screenshots go to {options.keep}", flush=True)
    if options.no_browser:
        os.environ["GLEANERY_BROWSERS"] = "0"
    empty = Archive(options.gleanery, options.keep / "empty")
    if not options.live:
        empty.create()

    results = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for site in options.only:
            url = f"http://127.0.3.{SITES.index(site) + 1}:{PORT}/"
            build(site, url, options.cache, again=options.rebuild)
            if options.live:
                results.append(try_live(site, url, browser, options))
            else:
                results.append(try_archived(site, url, browser, empty, options))
    return 0 if report(results, options) else 1


if __name__ == "__main__":
    sys.exit(main())
