"""Pages a minute and memory for each engine, and what `automatic` costs beside `plain`.

    python benchmarks/engines.py [cost] [engines] [--runs 5] [--pages 40]

Needs what `make fidelity` does, nginx, and Debian's python3.11-doc and postgresql-doc-15.
No request leaves the machine.
Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.crawl import MANUALS, captured, gleanery, served
from crawler.log import read_log
from crawler.settings import ENGINES
from tests.realweb import machine
from tests.realweb.servers import build, live
from tests.realweb.site import PORT
from tests.realweb.sites import SITES

MAX_RATIO, MAX_EXTRA_SECONDS = 1.5, 20
WORDPRESS = next(site for site in SITES if site.name == "wordpress")
SCRIPT = """fetch(location.pathname.replace(".html", "") + ".js" + "on").then((r) => r.json()).then((page) => {
  root.innerHTML = `<h1>${page.title}</h1><img loading="lazy" src="${page.picture}.s${"vg"}"><p>${page.text}`;
})"""


def cost(work: Path, options: argparse.Namespace) -> Iterator[bool]:
    for name, (root, _target) in MANUALS.items():
        with served(root, work) as seed:
            yield _compare(name, seed, work, options.runs)
    seed = f"http://127.0.3.{SITES.index(WORDPRESS) + 1}:{PORT}/"
    build(WORDPRESS, seed, options.cache, again=False)
    with live(WORDPRESS, seed, options.cache):
        yield _compare("WordPress", seed, work, options.runs)


def _compare(name: str, seed: str, work: Path, runs: int) -> bool:
    pairs = [
        [gleanery(seed, work / engine, "--engine", engine).seconds for engine in ("plain", "automatic")]
        for _ in range(runs)
    ]
    plain, automatic = (statistics.median(column) for column in zip(*pairs, strict=True))
    allowed = MAX_RATIO * plain + MAX_EXTRA_SECONDS
    print(
        f"| {name} | {plain:.1f} s | {automatic:.1f} s | {allowed:.1f} s | {_rendered(work / 'automatic')} |",
        flush=True,
    )
    return automatic <= allowed and captured(work / "plain") <= captured(work / "automatic")


def engines(work: Path, options: argparse.Namespace) -> Iterator[bool]:
    """A site in which every other page is built by a script, which alone knows of that page's picture."""
    root, out, pages = work / "site", work / "out", options.pages
    _write_site(root, pages)
    with served(root, work) as seed:
        for engine in ENGINES:
            shutil.rmtree(out, ignore_errors=True)
            seconds, megabytes = _watch(["gleanery", "crawl", seed, "--out", str(out), "--delay=0", "--engine", engine])
            pictures = sum(url.endswith(".svg") for url in captured(out))
            print(
                f"{engine}: {60 * (pages + 1) / seconds:,.0f} pages a minute, {megabytes:.0f} MB; "
                f"{_rendered(out)} of {pages + 1} pages rendered, {pictures} of {pages} pictures captured"
            )
            yield pictures == pages or engine == "plain"


def _rendered(folder: Path) -> int:
    return sum("rendered" in line.annotations for line in read_log(folder))


def _write_site(root: Path, pages: int) -> None:
    root.mkdir()
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(5000)]
    (root / "index.html").write_text("".join(f'<a href="{n}.html">{words[n]}</a> ' for n in range(pages)))
    (root / "app.js").write_text(SCRIPT)
    for n in range(pages):
        title, text = f"Article {n}", " ".join(chance.choices(words, k=300))
        (root / f"{n}.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg"><circle r="{n}"/></svg>')
        (root / f"{n}.json").write_text(json.dumps({"title": title, "text": text, "picture": n}))
        built = '<div id="root"></div><script src="app.js"></script>'
        (root / f"{n}.html").write_text(built if n % 2 else f'<h1>{title}</h1><img src="{n}.svg"><p>{text}')


def _watch(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak of its processes' memory together, with shared pages counted once."""
    began, peak = time.monotonic(), 0
    environment = os.environ | {"GLEANERY_ALLOW_NETWORKS": "127.0.0.1/32"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, _kilobytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1 if time.monotonic() - began < 2 else 1)
    return time.monotonic() - began, peak * 1024 / 1e6


def _kilobytes(pid: int) -> int:
    try:
        own = int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0])
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
    except (OSError, IndexError):  # it has just ended
        return 0
    return own + sum(_kilobytes(int(child)) for child in children)


def main() -> int:
    parts = {part.__name__: part for part in (cost, engines)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)} (default: both)")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--pages", type=int, default=40)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/gleanery-realweb")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    machine.prepare([WORDPRESS], options.cache)
    with tempfile.TemporaryDirectory() as work:
        met = [result for name in options.parts or parts for result in parts[name](Path(work), options)]
    print(f"{sum(met)} of {len(met)} targets met; load average {os.getloadavg()[0]:.1f}")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
