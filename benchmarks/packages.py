"""Exporting a capture of 100,000 resources as METS, a WACZ and a bag: the time and the peak memory of each.

    python benchmarks/packages.py [--resources 100000] [--imported] [--keep FOLDER]

Of its resources, 40% are pages of 8 kB with 30 links and 8 requisites, 58% are images, and 2% are style sheets.
To save crawling it, it is imported and then given the list of links that the crawler would have written.
`--imported` takes that list away, so that every page must be parsed.
Exits with 1 if a target is missed.
"""

import argparse
import gzip
import hashlib
import io
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from base64 import b32encode
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from PIL import Image

from crawler import outcome, outlinks

MANAGE = Path(__file__).resolve().parents[1] / "manage.py"
MOST_SECONDS, MOST_MEGABYTES = 60, 400
SITE = "http://large.example"
WORDS = "archive ballot council debate election ferry garden harbour island journal kettle library".split()  # noqa: SIM905


def picture(kind: str) -> bytes:
    out = io.BytesIO()
    Image.effect_noise((64, 48), 40).convert("RGB").save(out, kind)
    return out.getvalue()


def replies(total: int) -> Iterator[tuple[str, str, bytes]]:
    chance, pages, sheets = random.Random(1), total * 40 // 100, total * 2 // 100
    images = total - pages - sheets
    paragraphs = [f"<p>{' '.join(chance.choices(WORDS, k=100))}</p>\n" for _ in range(200)]
    for number in range(pages):
        head = f"<title>Page {number}</title><link rel=stylesheet href=/styles/{chance.randrange(sheets)}.css>"
        links = "".join(f'<li><a href="/pages/{chance.randrange(pages)}">More</a>' for _ in range(30))
        shown = "".join(f'<img src="/images/{chance.randrange(images)}">' for _ in range(7))
        body = f"<!doctype html><html lang=en>{head}<ul>{links}</ul>{shown}{''.join(chance.choices(paragraphs, k=9))}"
        yield f"/pages/{number}" if number else "/", "text/html; charset=utf-8", body.encode()
    for number in range(sheets):
        yield f"/styles/{number}.css", "text/css", f"body {{ background: url(/images/{number}) }}".encode()
    kinds = [(f"image/{kind.lower()}", picture(kind)) for kind in ("JPEG", "PNG", "GIF")]
    for number in range(images):
        yield f"/images/{number}", *kinds[number % 3]


def write_warc(path: Path, total: int) -> None:
    with path.open("wb") as file:
        for number, (target, media_type, body) in enumerate(replies(total)):
            block = f"HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\n\r\n".encode() + body
            head = (
                f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:example:{number}>\r\n"
                f"WARC-Target-URI: {SITE}{target}\r\nWARC-Date: 2002-11-05T12:00:00Z\r\nWARC-IP-Address: 192.0.2.1\r\n"
                f"WARC-Payload-Digest: sha1:{b32encode(hashlib.sha1(body).digest()).decode()}\r\n"
                f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n\r\n"
            )
            file.write(gzip.compress(head.encode() + block + b"\r\n\r\n", 1))


def write_links(path: Path, total: int) -> None:
    with path.open("w") as file:
        for target, media_type, body in replies(total):
            if media_type.startswith("text/"):
                links = [[SITE + each, "More"] for each in re.findall(r'href="([^"]+)', body.decode())]
                requisites = [SITE + each for each in re.findall(r"/(?:styles|images)/[\w.]+", body.decode())]
                print(json.dumps([SITE + target, media_type, links, requisites, []]), file=file)


def set_links(folder: Path, total: int, is_imported: bool) -> None:
    attempt = folder / "data/captures/0000/1/1"
    if not attempt.exists():
        attempt.mkdir(parents=True)
        write_links(attempt / outlinks.FILE_NAME, total)
        (attempt / outcome.FILE_NAME).write_text("{}")
    with closing(sqlite3.connect(folder / "data/gleanery.sqlite3")) as database, database:
        database.execute("UPDATE acquisition_capture SET attempt = ?", [0 if is_imported else 1])


def gleanery(folder: Path, *arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in MB."""
    began, environment = time.monotonic(), os.environ | {"GLEANERY_DATA": str(folder / "data")}
    process = subprocess.Popen([sys.executable, MANAGE, *map(str, arguments)], env=environment)
    _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`gleanery {arguments[0]}` failed.")
    return time.monotonic() - began, usage.ru_maxrss / 1000


def measure(folder: Path, total: int, formats: list[str], is_imported: bool) -> bool:
    if not (folder / "data").exists():
        write_warc(folder / "large.warc.gz", total)
        gleanery(folder, "create_collection", "large")
        gleanery(folder, "import_warcs", folder / "large.warc.gz", "--collection", "large")
    set_links(folder, total, is_imported)
    is_met = True
    for kind in formats:
        shutil.rmtree(folder / kind, ignore_errors=True)
        seconds, megabytes = gleanery(folder, "export", kind, "--collection", "large", "--out", folder / kind)
        print(f"{kind}: {seconds:.1f} s and {megabytes:.0f} MB (targets: {MOST_SECONDS} s, {MOST_MEGABYTES} MB)")
        is_met &= seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--resources", type=int, default=100_000)
    parser.add_argument("--formats", nargs="*", default=["mets", "wacz", "bagit"])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the archive there, and use it again")
    parser.add_argument("--imported", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (folder := options.keep or Path(temporary)).mkdir(exist_ok=True)
        return 0 if measure(folder, options.resources, options.formats, options.imported) else 1


if __name__ == "__main__":
    sys.exit(main())
