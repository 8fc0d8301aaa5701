"""The bytes that nginx sends for a first and a second capture of an unchanged site of pictures and PDF files.

    python benchmarks/repeat_capture.py [capture] [crawl] [--pywb /tmp/pywb/bin]

`capture` is an archive's capture with the default engine, and `crawl` is `gleanery crawl --previous`. With `--pywb`,
pywb replays every file of the second crawl. Needs nginx. Exits with 1 if a second capture downloads a tenth or more.
"""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from PIL import Image

from benchmarks.replay import listens, serving
from benchmarks.setups import installation, parser_for
from crawler.index import read_index
from tests.support.archive import Archive
from tests.support.needs import eventually, program
from tests.support.servers import free_port
from tests.support.static_files import pdf_linking_to

PAGES, PICTURES, PAPERS = 10, 12, 2  # the last two for each page
MAX_SHARE = 0.1
NGINX = """daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors; events {{}}
http {{
    types {{ text/html html; text/css css; image/jpeg jpg; application/pdf pdf; }}
    log_format sent "$status $bytes_sent";
    access_log {folder}/log sent;
    gzip on; gzip_types text/css;
    server {{ listen 127.0.0.1:{port}; root {folder}/site; }}
}}"""


def write_site(root: Path) -> None:
    chance = random.Random(1)
    root.mkdir()
    (root / "site.css").write_text("body { background: url(0-0.jpg) }\n" * 100)
    menu = "".join(f'<a href="{page}.html">Album {page}</a>' for page in range(PAGES))
    (root / "index.html").write_text(f"<title>Albums</title>{menu}")
    for page in range(PAGES):
        html = f'<title>Album {page}</title><link rel="stylesheet" href="site.css">{menu}'
        for number in range(PICTURES):
            size = (chance.randint(100, 700), chance.randint(100, 500))
            Image.frombytes("L", size, chance.randbytes(size[0] * size[1])).save(root / f"{page}-{number}.jpg")
            html += f'<img src="{page}-{number}.jpg">'
        for number in range(PAPERS):
            padding = b"\n%" + chance.randbytes(chance.randint(50_000, 700_000)).hex().encode()
            paper = pdf_linking_to(f"{page}.html").replace(b"\n", padding + b"\n", 1)
            (root / f"{page}-{number}.pdf").write_bytes(paper)
            html += f'<a href="{page}-{number}.pdf">Minutes {number}</a>'
        (root / f"{page}.html").write_text(html)
    yesterday = time.time() - 86_400
    for path in root.iterdir():
        os.utime(path, (yesterday, yesterday))


@contextmanager
def nginx(folder: Path) -> Iterator[str]:
    port = free_port()
    (folder / "nginx.conf").write_text(NGINX.format(folder=folder, port=port))
    with subprocess.Popen([program("nginx"), "-c", str(folder / "nginx.conf")]) as server:
        try:
            eventually(lambda: listens(port))
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def compare(name: str, log: Path, capture: Callable[[int], object]) -> bool:
    """Capture twice, print a row of the table, and return whether it meets the target."""
    sent = []
    for number in (1, 2):
        log.write_text("")
        capture(number)
        answers = [line.split() for line in log.read_text().splitlines()]
        sent.append(sum(int(size) for _status, size in answers))
    unchanged = sum(status == "304" for status, _size in answers)
    sizes = f"{sent[0] / 1e6:.2f} MB | {sent[1] / 1e6:.2f} MB | {sent[1] / sent[0]:.1%}"
    print(f"| {name} | {sizes} | {unchanged} of {len(answers)} |")
    return sent[1] < MAX_SHARE * sent[0]


def by_capture(archive: Archive, url: str, folder: Path) -> bool:
    (folder / "seeds.txt").write_text(url)
    archive.run("create_collection", "c")
    archive.run("import_seeds", folder / "seeds.txt", "--collection", "c", "--approve")
    return compare("capture", folder / "log", lambda _number: archive.run("capture", "--collection", "c", "--delay", 0))


def by_crawl(archive: Archive, url: str, folder: Path) -> bool:
    def crawl(number: int) -> None:
        previous = ["--previous", folder / "1"] if number > 1 else []
        archive.run("crawl", url, "--out", folder / str(number), "--delay", 0, *previous)

    return compare("crawl", folder / "log", crawl)


def replays_in_pywb(theirs: Path, folder: Path) -> bool:
    """Return whether pywb gives every picture and PDF of the second crawl as it is on the site, with its type."""
    for words in (["init", "c"], ["add", "c", *folder.glob("[12]/*.warc.gz")]):
        subprocess.run([theirs / "wb-manager", *words], cwd=folder, check=True, capture_output=True)
    entries = [entry for entry in read_index(folder / "2") if entry.url.endswith((".jpg", ".pdf"))]
    right = 0
    with serving(f"{theirs}/wayback -b 127.0.0.1 -p {{port}}", cwd=folder) as origin:
        for entry in entries:
            stamp = "".join(filter(str.isdigit, entry.date))[:14]
            live = (folder / "site" / entry.url.rpartition("/")[2]).read_bytes()
            with urlopen(f"{origin}/c/{stamp}id_/{entry.url}") as answer:
                is_of_then = entry.date[11:19] in answer.headers["Memento-Datetime"]
                right += is_of_then and (answer.headers["Content-Type"], answer.read()) == (entry.mime, live)
    print(f"\npywb replays {right} of the second crawl's {len(entries)} files.")
    return right == len(entries) > 0


def main() -> int:
    runs = {"capture": by_capture, "crawl": by_crawl}
    parser = parser_for(__doc__, list(runs))
    parser.add_argument("--pywb", type=Path, metavar="BIN", help="the bin folder of an environment with pywb")
    options = parser.parse_args()
    print("| Command | First | Second | Share | Answers that were 304 |\n|---|---|---|---|---|")
    with TemporaryDirectory() as name, installation("embedded", GLEANERY_BROWSERS="1") as archive:
        folder = Path(name)
        write_site(folder / "site")
        with nginx(folder) as url:
            results = [runs[run](archive, url, folder) for run in options.runs]
        if options.pywb and "crawl" in options.runs:
            results.append(replays_in_pywb(options.pywb.resolve(), folder))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
