"""Have wget, warcprox and pywb's recorder archive a WordPress site, and import, replay and list what they made.

It needs root and some Debian packages, and runs in a network namespace with loopback alone.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import requests
from playwright.sync_api import Browser, sync_playwright
from warcio import ArchiveIterator

from tests.realweb import archive, machine
from tests.realweb.archive import COLLECTION, Archive
from tests.realweb.programs import process, run, succeeds
from tests.realweb.reader import Reader
from tests.realweb.servers import build, wait_for
from tests.realweb.site import PORT
from tests.realweb.sites.wordpress import WORDPRESS

SITE = replace(WORDPRESS, name="wordpress-for-tools", debian_packages=(*WORDPRESS.debian_packages, "wget"))
URL = f"http://127.0.5.1:{PORT}/"
RECORDER = "127.0.0.1:8602"
PINS = {"warcprox": "warcprox==2.13.1", "pywb": "pywb==2.10.0"}  # each clashes with our own pins
# Without these, wget would ask for a reply form for each comment, and for each post by several more addresses.
WGET = (
    "wget",
    "-q",
    "-r",
    "-l",
    "inf",
    "-p",
    "--delete-after",
    "-nd",
    "--reject-regex",
    r"replytocom|\?p=|feed|wp-json",
)


def with_wget(out: Path, _programs: Path, _addresses: list[str]) -> None:
    succeeds(*WGET, "--warc-file=blog", "--warc-max-size=1M", URL, cwd=out)  # it fails at any 404


def with_warcprox(out: Path, programs: Path, addresses: list[str]) -> None:
    """Record the addresses, and some of them again, of which it makes revisits."""
    host, port = RECORDER.split(":")
    options = ("--address", host, "--port", port, "--dir", out, "--gzip", "--size", 1_000_000)
    with process(programs / "warcprox/bin/warcprox", *options, cwd=out):
        wait_for(f"http://{RECORDER}/status")
        for address in [*addresses, *addresses[:20]]:
            requests.get(address, proxies={"http": f"http://{RECORDER}"}, allow_redirects=False, timeout=60)


def with_pywb(out: Path, programs: Path, addresses: list[str]) -> None:
    host, port = RECORDER.split(":")
    run(programs / "pywb/bin/wb-manager", "init", "blog", cwd=out)
    with process(programs / "pywb/bin/wayback", "--record", "--live", "--bind", host, "--port", port, cwd=out):
        wait_for(f"http://{RECORDER}/")
        for address in addresses:
            requests.get(f"http://{RECORDER}/blog/record/id_/{address}", allow_redirects=False, timeout=60)
        requests.get(f"http://{RECORDER}/", timeout=60)


TOOLS: dict[str, Callable[[Path, Path, list[str]], None]] = {
    "wget": with_wget,  # first: the others only record, and are given the addresses that it found
    "warcprox": with_warcprox,
    "pywb": with_pywb,
}


def records_in(files: list[Path]) -> list[tuple[str, str, str]]:
    """Return the address, time and type of each response and revisit, as warcio reads them."""
    found = []
    for path in files:
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                url = record.rec_headers.get_header("WARC-Target-URI", "")
                if record.rec_type in ("response", "revisit") and url.startswith("http"):
                    time = "".join(filter(str.isdigit, record.rec_headers["WARC-Date"]))[:14]
                    found.append((url, time, record.rec_type))
    return found


def problems_with(files: list[Path], ours: Archive, browser: Browser) -> Iterator[str]:
    records = records_in(files)
    revisits = sum(kind == "revisit" for *_rest, kind in records)
    print(f"  {len(files)} files, with {len(records)} captures of URLs, {revisits} of them revisits", flush=True)
    ours.create()
    said = run(ours.gleanery, "import_warcs", *files, *COLLECTION, env=ours.environment)
    if "orphan" in said:
        yield said.splitlines()[-1]
    counting = "print(Capture.objects.count(), Crawl.objects.count())"
    counts = run(ours.gleanery, "shell", "-c", counting, env=ours.environment).splitlines()[-1]
    if counts != "1 0":
        yield f"The numbers of captures and of crawls are {counts}, and not 1 0."
    with ours.replay() as replay:
        for number, (name, steps) in enumerate(SITE.visits.items()):
            if failure := Reader(browser, 20, URL, replay).visit(steps, ours.folder / f"visit-{number}.png"):
                yield f"The visit “{name}” fails: {failure}"
        cdxt = (Path(sys.executable).with_name("cdxt"), "--source", f"http://127.0.0.1:{archive.PORT}/cdx")
        lines = run("timeout", 120, *cdxt, "iter", "--jsonl", "--fields", "url,timestamp", f"{URL}*").splitlines()
    listed = Counter((each["url"], each["timestamp"]) for each in map(json.loads, lines))
    wanted = Counter((url, time) for url, time, _kind in records if url.startswith(URL))
    print(f"  cdx_toolkit lists {listed.total()}", flush=True)
    if listed != wanted or not wanted:
        yield f"cdx_toolkit leaves out {list(wanted - listed)[:3]}, and adds {list(listed - wanted)[:3]}."


def install(programs: Path) -> None:
    for name, pin in PINS.items():
        if not (programs / name / "bin" / name).exists():
            print(f"Installing {pin} into {programs / name}", flush=True)
            run(sys.executable, "-m", "venv", programs / name)
            run(programs / name / "bin/pip", "install", "--quiet", pin, "setuptools<80")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tests.realweb.other_tools", description=__doc__)
    add = parser.add_argument
    add("--gleanery", default=str(Path(sys.executable).with_name("gleanery")), metavar="PATH", help="the command")
    add("--cache", type=Path, default=Path.home() / ".cache/gleanery-realweb", help="where the site is built, once")
    add("--rebuild", action="store_true", help="build the site again")
    options = parser.parse_args()
    cache = options.cache.resolve()
    programs = cache / "other-tools"
    if machine.INSIDE not in os.environ:
        install(programs)
    machine.prepare([SITE], cache, with_npm=False)
    keep = Path(tempfile.mkdtemp(prefix="other-tools-"))
    print(f"Archives and screenshots go to {keep}", flush=True)
    build(SITE, URL, cache, again=options.rebuild)
    made: dict[str, list[Path]] = {}
    with SITE.server(cache / SITE.name, URL):
        wait_for(URL)
        for name, record in TOOLS.items():
            out = keep / name / "files"
            out.mkdir(parents=True)
            record(out, programs, list(dict.fromkeys(url for url, *_rest in records_in(made.get("wget", [])))))
            made[name] = sorted(out.rglob("*.warc.gz"))
    problems = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, files in made.items():
            print(name, flush=True)
            found = problems_with(files, Archive(options.gleanery, keep / name), browser)
            problems += [f"{name}: {problem}" for problem in found]
    print("\n".join(problems) or "Each tool's files are one capture, which replays, and is listed once.")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
