"""Importing beside cdxj-indexer, and raw replay beside pywb with 1,000,000 resources in our index.

    python -m venv /tmp/pywb && /tmp/pywb/bin/pip install pywb cdxj-indexer gunicorn packaging
    python benchmarks/replay.py /tmp/pywb/bin [--import-only]

The import's memory is read from Linux's /proc, and is compared with that for the same file five times over.
Needs wrk, and Debian's python3.11-doc and postgresql-doc-15, from whose files it writes a WARC file of 140 MB.
Exits with 1 if a target is missed.
"""

import argparse
import io
import mimetypes
import os
import random
import re
import shutil
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from urllib.request import urlopen

from warcio import StatusAndHeaders, WARCWriter

MANUALS = [Path("/usr/share/doc/python3.11/html"), Path("/usr/share/doc/postgresql-doc-15/html")]
WARC_BYTES, RESOURCES, SECONDS = 140_000_000, 1_000_000, 5
MAX_RATIO = 0.7
LARGER = 5
MAX_MEMORY_GROWTH = 1.1
STAMP = "20021105120000"
LUA = """paths = {}
for line in io.lines("%s") do paths[#paths + 1] = line end
request = function() return wrk.format(nil, "%s" .. paths[math.random(#paths)]) end"""


def write_warc(path: Path) -> list[str]:
    """The manuals again and again, under other host names. Returns the URLs."""
    files = [file for root in MANUALS for file in sorted(root.rglob("*")) if file.is_file()]
    urls = []
    with path.open("wb") as out:
        writer = WARCWriter(out)
        for copy in count():
            for number, file in enumerate(files):
                if out.tell() >= WARC_BYTES:
                    return urls
                urls.append(url := f"http://manual-{copy}.example/{number}/{file.name}")
                body, dated = file.read_bytes(), {"WARC-Date": "2002-11-05T12:00:00Z"}
                http = StatusAndHeaders("200 OK", [("Content-Type", mimetypes.guess_type(file)[0] or "")], "HTTP/1.1")
                asked = StatusAndHeaders(f"GET /{number}/{file.name} HTTP/1.1", [], is_http_request=True)
                writer.write_request_response_pair(
                    writer.create_warc_record(url, "request", http_headers=asked, warc_headers_dict=dated),
                    writer.create_warc_record(
                        url, "response", io.BytesIO(body), len(body), "", dated, http_headers=http
                    ),
                )
    return urls


def run(*command: object, **options) -> float:
    began = time.monotonic()
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL, **options)
    return time.monotonic() - began


def own_memory(pid: int, parent_command: bytes = b"") -> int:
    """The kilobytes that a process and its children hold. Mapped files, such as the database, do not count."""
    try:
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        held = re.findall(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:  # it has just ended
        return 0
    if command == parent_command:  # it is just starting, and still shares its parent's memory
        return 0
    return sum(map(int, held)) + sum(own_memory(int(child), command) for child in children)


def new_archive() -> None:
    shutil.rmtree(os.environ["GLEANERY_DATA"], ignore_errors=True)
    run("gleanery", "create_collection", "c")


def peak_megabytes(warc: Path) -> float:
    new_archive()
    peak = 0
    with subprocess.Popen(
        ["gleanery", "import_warcs", warc, "--collection", "c"], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            peak = max(peak, own_memory(process.pid))
            time.sleep(0.02)
    assert not process.returncode
    return peak / 1000


def has_constant_memory(warc: Path, work: Path) -> bool:
    larger = work / "larger.warc.gz"
    with larger.open("wb") as out:
        for _ in range(LARGER):
            out.write(warc.read_bytes())
    small, large = peak_megabytes(warc), peak_megabytes(larger)
    larger.unlink()
    print(f"Peak memory of all its processes: {small:.0f} MB; {large:.0f} MB for a file {LARGER} times as large")
    return large <= small * MAX_MEMORY_GROWTH


def fill_index(database: Path) -> None:
    """Further rows, under other URLs, that point at the same records."""
    with closing(sqlite3.connect(database)) as connection, connection:
        columns = [row[1] for row in connection.execute("PRAGMA table_info(acquisition_resource)") if row[1] != "id"]
        values = ", ".join(f'"{name}" || :copy' if name in ("url", "key") else f'"{name}"' for name in columns)
        names = ", ".join(f'"{name}"' for name in columns)
        (real,) = connection.execute("SELECT count(*) FROM acquisition_resource").fetchone()
        for copy in range(RESOURCES // real):
            rows = f"SELECT {values} FROM acquisition_resource WHERE id <= :real"
            connection.execute(f"INSERT INTO acquisition_resource ({names}) {rows}", {"copy": f"-{copy}", "real": real})


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command: str, **options) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = command.format(port=port).split()
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(words, stdout=log, stderr=log, **options) as server:
        try:
            while not listens(port):
                if server.poll() is not None:
                    log.seek(0)
                    sys.exit(f"{command} stopped:\n{log.read()}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def requests_per_second(origin: str, prefix: str, urls: list[str], work: Path, runs: int) -> float:
    assert urlopen(f"{origin}{prefix}{urls[0]}").read()
    (work / "urls.txt").write_text("\n".join(urls))
    (work / "load.lua").write_text(LUA % (work / "urls.txt", prefix))
    rates = []
    for _ in range(runs):
        command = ["wrk", "-t1", "-c8", f"-d{SECONDS}s", "-s", work / "load.lua", origin]
        report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        assert "Non-2xx" not in report, report
        rates.append(float(re.findall(r"Requests/sec:\s+([\d.]+)", report)[0]))
    return statistics.median(rates)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("theirs", type=Path, help="the bin folder of an environment with pywb and cdxj-indexer")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--import-only", action="store_true", help="leave out replay, which needs pywb and wrk")
    options = parser.parse_args()
    theirs, runs = options.theirs.resolve(), options.runs
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        warc, data, pywb = work / "collections/c/archive/manuals.warc.gz", work / "data", work / "collections/c"
        warc.parent.mkdir(parents=True)
        (pywb / "indexes").mkdir()
        os.environ["GLEANERY_DATA"] = str(data)
        urls = write_warc(warc)
        is_constant = has_constant_memory(warc, work)
        imports, indexings = [], []
        for _ in range(runs):
            new_archive()
            imports.append(run("gleanery", "import_warcs", warc, "--collection", "c"))
            indexings.append(run(theirs / "cdxj-indexer", "--sort", "-o", pywb / "indexes/index.cdxj", warc))
        ours, others = statistics.median(imports), statistics.median(indexings)
        print(f"Import of {len(urls):,} records: {ours:.1f} s; cdxj-indexer {others:.1f} s; {ours / others:.2f}×")
        is_missed = ours > MAX_RATIO * others or not is_constant
        if options.import_only:
            return int(is_missed)

        run("gleanery", "publish", "--collection", "c")
        fill_index(data / "gleanery.sqlite3")
        asked = random.Random(1).sample(urls, 2000)
        with serving("gleanery web --port {port}") as origin:
            rate = requests_per_second(origin, f"/web/{STAMP}id_/", asked, work, runs)
        like_ours = f"{theirs}/gunicorn -w 2 -k gevent -b 127.0.0.1:{{port}} pywb.apps.wayback:application"
        rates = []
        for command in (f"{theirs}/wayback -b 127.0.0.1 -p {{port}}", like_ours):
            with serving(command, cwd=work) as origin:
                rates.append(requests_per_second(origin, f"/c/{STAMP}id_/", asked, work, runs))
        print(f"Raw replay: {rate:.0f} requests/s; pywb {rates[0]:.0f} by itself, {rates[1]:.0f} in two processes")
    return int(is_missed or rate < max(rates))


if __name__ == "__main__":
    sys.exit(main())
