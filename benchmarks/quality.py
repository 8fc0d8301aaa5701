"""The checks on a large capture and on many small ones, and comparing two large captures.

    python benchmarks/quality.py [embedded] [shared] [--resources 100000]

Prints the rows of the table in docs/figures.md. `shared` needs PostgreSQL and Redis. The captures' files are written
directly, as the crawler would leave them, and loaded by the real indexer. Exits with 1 if a target is missed.
"""

import hashlib
import json
import sys
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.setups import inside, installation, parser_for

MAX_CHECK_SECONDS, MAX_COMPARE_SECONDS = 20, 3
SMALL_CAPTURES = 300


def documents(origin: str, resources: int, edition: int):
    """Two files in five are pages, each with 50 links and 25 requisites. One picture in 25 is missing."""
    pages, shared = resources * 2 // 5, min(20, resources // 5)
    theme = [f"{origin}/theme/{n}.{'css' if n < 3 else 'js' if n < 8 else 'png'}" for n in range(shared)]
    images = resources - pages - shared
    for n in range(pages):
        links = [(f"{origin}/story/{(n + step * 37) % pages}", "Another story about the vote") for step in range(50)]
        own = [f"{origin}/media/{(n * 3 // 2 + step) % images}.jpg" for step in range(5)]
        path = f"/story/{n + pages * edition * (n % 20 == 1)}" if n else "/"
        yield origin + path, "text/html", "L" * bool(n), 200, edition * (n % 4 == 0), links, theme + own
    for url in theme:
        needs = theme[8:] if url.endswith("css") else []
        yield url, "text/css" if url.endswith("css") else "image/png", "E", 200, 0, [], needs
    for n in range(images):
        yield f"{origin}/media/{n}.jpg", "image/jpeg", "LE", 404 if n % 25 == 24 else 200, 0, [], []


def write_capture(site, resources: int, edition: int):
    """Every row points at one real page, since only a few are read."""
    import io
    from dataclasses import asdict

    from django.utils import timezone
    from warcio.warcwriter import WARCWriter

    from acquisition.models import build_capture
    from crawler.index import Entry
    from crawler.outcome import Outcome, Progress, SeedResult
    from crawler.settings import Settings
    from tests.testweb.casebook import page, prose

    capture = build_capture(site, Settings([site.url]), None)
    capture.state, capture.attempt, capture.url_count = "indexing", 1, resources
    capture.save()
    (folder := capture.folder).mkdir(parents=True)
    block = page("<title>The Daily Fiction</title>" + "".join(f"<p>{prose(n)}" for n in range(40))).encode()
    with (folder / "a.warc.gz").open("wb") as warc:
        writer = WARCWriter(warc)
        writer.write_record(writer.create_warc_record(site.url, "response", io.BytesIO(block), len(block)))
        length, date = warc.tell(), timezone.now().isoformat()
    with ExitStack() as files:
        index, log, outlinks = (
            files.enter_context((folder / n).open("w")) for n in ("index.jsonl", "crawl.log", "links.jsonl")
        )
        for url, mime, hops, status, version, links, needs in documents(site.url[:-1], resources, edition):
            digest = "sha1:" + hashlib.sha1(f"{url}{version}".encode()).hexdigest()
            index.write(Entry(url, date, status, mime, digest, 20_000, "a.warc.gz", 0, length, hops, False).to_line())
            log.write(f"{date} {status} 20000 {url} {hops or '-'} {site.url} {mime} #001 - {digest} {site.url} -\n")
            if links or needs:
                outlinks.write(json.dumps([url, mime, links, needs, []], separators=(",", ":")) + "\n")
    outcome = Outcome([SeedResult(site.url, 200, site.url)])
    (folder / "outcome.json").write_text(
        json.dumps({"outcome": asdict(outcome), "progress": vars(Progress(resources))})
    )
    return capture


def time_checks(resources: int) -> None:
    """Runs inside the archive, and prints seconds."""
    from django.contrib.auth.models import User
    from django.test import Client

    from acquisition.index.indexer import index_waiting
    from collection.lifecycle import create_collection
    from qa.checks.runner import check_waiting
    from qa.models import Check
    from tests.support import make

    def timed(work) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    def get(path: str) -> None:
        assert client.get(path).status_code == 200

    collection, client = create_collection("e"), Client(headers={"host": "localhost:8000"})
    client.force_login(User.objects.create(is_superuser=True), "django.contrib.auth.backends.ModelBackend")
    site, checks = make.approved_site(collection, "http://daily.example/"), []
    for edition in (0, 1):
        capture = write_capture(site, resources, edition)
        index_waiting()
        checks.append(timed(check_waiting))
    assert 0.9 < Check.objects.get(pk=capture.pk).completeness < 1
    get(f"/staff/sites/{site.pk}/")  # so that the templates are loaded
    compare = timed(lambda: get(f"/staff/sites/{site.pk}/compare/?change=unchanged"))
    screen = timed(lambda: get(f"/staff/captures/{capture.pk}/review/"))
    for n in range(SMALL_CAPTURES):
        write_capture(make.approved_site(collection, f"http://site{n}.example/"), 12, 0)
    index_waiting()
    small = timed(check_waiting) / SMALL_CAPTURES
    assert Check.objects.done().count() == SMALL_CAPTURES + 2
    print(json.dumps([max(checks), compare, screen, small]))


def measure(setup: str, resources: int) -> bool:
    with installation(setup) as archive:
        check, compare, screen, small = json.loads(inside(archive, "quality", f"time_checks({resources})"))
    print(f"| {setup} | {check:.1f} s | {compare:.2f} s | {screen * 1000:.0f} ms | {small * 1000:.1f} ms |", flush=True)
    return check < MAX_CHECK_SECONDS and compare < MAX_COMPARE_SECONDS


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--resources", type=int, default=100_000)
    arguments = parser.parse_args()
    print("| Set-up | Checks | Comparison page | Review screen | Checks of a small capture |\n|---|---|---|---|---|")
    met = [measure(setup, arguments.resources) for setup in arguments.runs]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
