"""The crawler's speed beside wget's, its memory, and the size of a second capture.

    python benchmarks/crawl.py [speed] [memory] [revisit] [--runs 5]

Needs nginx, wget, and Debian's python3.11-doc and postgresql-doc-15. No request leaves the machine.
Exits with 1 if a target is missed.
"""

import argparse
import os
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from warcio.archiveiterator import ArchiveIterator

MANUALS = {
    "python3.11-doc": (Path("/usr/share/doc/python3.11/html"), 0.5),
    "postgresql-doc-15": (Path("/usr/share/doc/postgresql-doc-15/html"), 1.3),
}
MAX_MEGABYTES = 300
MAX_SECOND_SHARE = 0.15
NGINX = """daemon off; master_process off; pid {work}/nginx.pid; events {{}}
http {{
    include /etc/nginx/mime.types; access_log off; log_not_found off; sendfile on;
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    server {{ listen 127.0.0.1:{port}; location /site/ {{ alias {root}/; }} location / {{ return 404; }} }}
}}"""


class Run(NamedTuple):
    seconds: float
    megabytes: float


@contextmanager
def served(root: Path, work: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (work / "nginx.conf").write_text(NGINX.format(work=work, port=port, root=root))
    program = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([program, "-e", "stderr", "-c", work / "nginx.conf"]) as nginx:
        try:
            time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/site/"
        finally:
            nginx.terminate()


def measure(command: list[str], out: Path) -> Run:
    """The whole process, run in an emptied folder."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    environment = os.environ | {"GLEANERY_ALLOW_NETWORKS": "127.0.0.0/8"}
    began = time.monotonic()
    process = subprocess.Popen(command, cwd=out, env=environment, stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return Run(time.monotonic() - began, usage.ru_maxrss * 1024 / 1e6)


def gleanery(seed: str, out: Path, *more: str) -> Run:
    # The manuals refer to other hosts. wget stays away from them by default.
    options = ["--engine", "plain", "--delay", "0", "--no-outside-requisites", *more]
    return measure(["gleanery", "crawl", seed, "--out", str(out), *options], out)


def wget(seed: str, out: Path) -> Run:
    return measure(["wget", "-q", "--no-proxy", "-r", "-p", "-np", "--warc-file=site", seed], out)


def captured(folder: Path) -> set[str]:
    urls = set()
    for path in folder.glob("*.warc.gz"):
        with path.open("rb") as file:
            for record in ArchiveIterator(file):
                if record.rec_type in ("response", "revisit") and record.http_headers.get_statuscode() == "200":
                    urls.add(record.rec_headers["WARC-Target-URI"].strip("<>"))
    return urls


def speed(work: Path, runs: int) -> Iterator[bool]:
    for name, (root, target) in MANUALS.items():
        with served(root, work) as seed:
            pairs = [(gleanery(seed, work / "ours"), wget(seed, work / "wget")) for _ in range(runs)]
        ours, theirs = (statistics.median(run.seconds for run in column) for column in zip(*pairs, strict=True))
        got, wanted = captured(work / "ours"), captured(work / "wget")
        print(
            f"{name}: {ours:.2f} s against wget's {theirs:.2f} s, {ours / theirs:.2f} times (target {target}); "
            f"{len(got)} URLs against {len(wanted)}, missing {sorted(wanted - got) or 'none'}"
        )
        yield ours / theirs <= target and bool(wanted) and wanted <= got


def revisit(work: Path, runs: int) -> Iterator[bool]:
    with served(MANUALS["python3.11-doc"][0], work) as seed:
        gleanery(seed, work / "first")
        gleanery(seed, work / "second", "--previous", str(work / "first"))
    first, second = (sum(path.stat().st_size for path in (work / name).iterdir()) for name in ("first", "second"))
    print(f"second capture: {second / 1e6:.2f} MB after {first / 1e6:.2f} MB, {second / first:.1%} (whole folders)")
    yield second / first < MAX_SECOND_SHARE and captured(work / "first") == captured(work / "second")


def memory(work: Path, runs: int) -> Iterator[bool]:
    for name, build, urls in (("1 GB file", _write_large_file, 2), ("100,000-URL site", _write_large_site, 100_000)):
        root = work / build.__name__
        root.mkdir()
        build(root)
        with served(root, work) as seed:
            run = gleanery(seed, work / "out", "--max-urls", "100001")  # one more, for robots.txt
        got = len(captured(work / "out"))
        print(f"{name}: {run.megabytes:.0f} MB of memory, {run.seconds:.0f} s, {got:,} of {urls:,} URLs")
        yield run.megabytes < MAX_MEGABYTES and got == urls
        shutil.rmtree(root)


def _write_large_file(root: Path) -> None:
    (root / "index.html").write_text('<a href="data.bin">Data</a>')
    with (root / "data.bin").open("wb") as file:
        for _ in range(1000):
            file.write(os.urandom(1_000_000))


def _write_large_site(root: Path, pages: int = 100_000) -> None:
    """Each page has twenty sentences of its own, twenty links within the site and two out of it."""
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=chance.randint(3, 9))) for _ in range(5000)]
    for number in range(pages):
        onward = [n for n in range(10 * number + 1, 10 * number + 11) if n < pages]
        onward += chance.choices(range(1, pages), k=20 - len(onward))
        links = "".join(f'<li><a href="article-{n}.html">{words[n % 5000]}</a>' for n in onward)
        outside = "".join(f'<a href="http://source.invalid/{number}/{n}">Source</a>' for n in range(2))
        text = "".join(f"<p>{' '.join(chance.choices(words, k=12))}." for _ in range(20))
        name = f"article-{number}.html" if number else "index.html"
        (root / name).write_text(f"<title>Article {number}</title><ul>{links}</ul>{text}{outside}")


def main() -> int:
    parts = {part.__name__: part for part in (speed, revisit, memory)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    with tempfile.TemporaryDirectory() as work:
        met = [result for name in options.parts or parts for result in parts[name](Path(work), options.runs)]
    print(f"{sum(met)} of {len(met)} targets met; load average {os.getloadavg()[0]:.1f}")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
