"""The quality of suggestions and exploring crawls on synthetic webs, and the speed of `suggest` on a million links.

    python benchmarks/suggest.py quality [--seeds 11 12 13 14 15]
    python benchmarks/suggest.py speed [--sites 1000]

Prints the figures of docs/figures.md. The ranking was tuned on the web of seed 1. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # an archive of its own, which may fetch from loopback

import django

django.setup()

from django.conf import settings  # noqa: E402
from django.core.management import call_command  # noqa: E402

from acquisition.models import Resource  # noqa: E402
from appraisal.analysis.capture_reader import MAIN_PAGES  # noqa: E402
from collection.lifecycle import create_collection  # noqa: E402
from crawler import outlinks  # noqa: E402
from crawler.frontier import Hop  # noqa: E402
from crawler.links import Link  # noqa: E402
from tests.appraisal.steps import link, score_exploring, score_suggestions, without_pauses  # noqa: E402
from tests.support import make  # noqa: E402
from tests.support.stored import stored_capture  # noqa: E402
from tests.testweb.topical_web import TopicalWeb  # noqa: E402

MIN_OF_20, MIN_GAIN, MAX_SECONDS = 16, 2, 30
BUDGET = 300
PAGES, LINKS_A_PAGE, TARGETS = 100, 40, 200_000


def quality(seeds: list[int]) -> bool:
    print(
        "| Web | On topic, of 20 | By links alone | Best first | Breadth first | The same, in new sites |\n|"
        + "---|" * 6
    )
    is_met = True
    for seed in seeds:
        collection = without_pauses(create_collection(f"web-{seed}"))
        with TopicalWeb(seed).served() as web, tempfile.TemporaryDirectory() as folder:
            ranked, by_links = score_suggestions(collection, web)
            best, wide = score_exploring(collection, web, BUDGET, Path(folder))
        print(f"| {seed} | {ranked} | {by_links} | {best[0]} | {wide[0]} | {best[1]} and {wide[1]} |", flush=True)
        is_met &= ranked >= MIN_OF_20 and best[0] >= MIN_GAIN * wide[0]
    return is_met


def write_captures(sites: int) -> None:
    """As the crawler leaves them, but only the pages that are opened have WARC records of their own.

    Every link leads off its site, in words of its own. Popular words and targets are likelier.
    """
    draw, collection = random.Random(1), create_collection("e")
    vocabulary = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(20_000)]
    text = [vocabulary[int(len(vocabulary) ** draw.random()) - 1] for _ in range(300_000)]

    def words(count: int) -> str:
        start = int(draw.random() * (len(text) - count))
        return " ".join(text[start : start + count])

    for number in range(sites):
        home, pages, lines = f"http://site{number}.example/", {}, []
        urls = [home, *(f"{home}page{page:03}" for page in range(1, PAGES))]
        for url in urls:
            targets = (f"http://t{int(TARGETS ** draw.random())}.example/{n}" for n in range(LINKS_A_PAGE))
            links = [(target, words(3), words(3), words(3)) for target in targets]
            if len(pages) < MAIN_PAGES:
                pages[url] = f"<title>{words(4)}</title><p>{words(200)}</p>{''.join(link(*one) for one in links)}"
            found = (Link(target, Hop.LINK, anchor, f"{before} … {after}") for target, anchor, before, after in links)
            lines.append(outlinks.to_line(url, "text/html", found))
        capture = stored_capture(make.approved_site(collection, home), pages)
        row = capture.resources.values()[0] | {"id": None}
        Resource.objects.bulk_create(Resource(**row | {"url": url}) for url in urls[MAIN_PAGES:])
        capture.folder.mkdir(parents=True)
        (capture.folder / outlinks.FILE_NAME).write_text("".join(lines))


def speed(sites: int) -> bool:
    settings.CAPTURES_DIR.mkdir(exist_ok=True)
    write_captures(sites)
    command = [sys.executable, "-m", "archive_site", "suggest", "--collection", "e", "--json"]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "archive_site.settings", "PYTHONPATH": sys.path[0]}
    seconds = []
    for run in ("Reading every capture, and ranking", "Ranking again"):
        began, before = time.monotonic(), sum(os.times()[2:4])
        found = json.loads(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)
        seconds.append(time.monotonic() - began)
        memory, cpu = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, sum(os.times()[2:4]) - before
        links = sites * PAGES * LINKS_A_PAGE
        print(f"| {run} | {links:,} links | {seconds[-1]:.1f} s | {cpu:.1f} s of CPU | {memory} MB | {len(found)} |")
    return seconds[0] < MAX_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["quality", "speed"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13, 14, 15])
    parser.add_argument("--sites", type=int, default=250, help="each has 4,000 links")
    args = parser.parse_args()
    call_command("migrate", verbosity=0)
    return 0 if (quality(args.seeds) if args.what == "quality" else speed(args.sites)) else 1


if __name__ == "__main__":
    sys.exit(main())
