"""Pages beside 200 stalled downloads and 50 readers of a film, and seeking in films of 1 GB.

    python benchmarks/readers.py [embedded] [shared]

One film is captured. The other is imported as another crawler would have written it: compressed, and in chunks.
Needs 5 GB of disk. Exits with 1 if a ratio is over 2.
"""

import http.server
import multiprocessing
import random
import re
import socket
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from zlib_ng import gzip_ng

from benchmarks.setups import installation, parser_for
from tests.support.archive import Archive

STALLED, READERS = 200, 50
MEGABYTE = 1_000_000
PLAYING = MEGABYTE  # bytes a second, as for a film in high definition
ROUNDS, TARGET = 3, 2
CHUNK = 50_000
IMPORTED = "http://imported.example/film.mp4"


def film(megabytes: int) -> Iterator[bytes]:
    """Noise that, like a real film, packs just enough for deflate to code it and not to store it."""
    rng = random.Random(1)
    uneven = bytes(range(200)) + bytes(range(56))
    for _ in range(megabytes * MEGABYTE // CHUNK):
        yield rng.randbytes(CHUNK).translate(uneven)


def write_warc(path: Path, megabytes: int) -> None:
    http_head = b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nTransfer-Encoding: chunked\r\n\r\n"
    line = b"%x\r\n" % CHUNK
    length = len(http_head) + megabytes * MEGABYTE // CHUNK * (len(line) + CHUNK + 2) + 5
    fields = f"WARC-Type: response\r\nWARC-Target-URI: {IMPORTED}\r\nWARC-Date: 2002-11-05T12:00:00Z"
    with gzip_ng.open(path, "wb", compresslevel=2) as out:
        out.write(f"WARC/1.0\r\n{fields}\r\nContent-Length: {length}\r\n\r\n".encode() + http_head)
        for chunk in film(megabytes):
            out.write(line + chunk + b"\r\n")
        out.write(b"0\r\n\r\n\r\n\r\n")


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def fill(archive: Archive, megabytes: int) -> None:
    site = archive.folder / "site"
    site.mkdir()
    (site / "index.html").write_text("<title>A film</title><p>Watch it.<video src=film.mp4 preload=none></video>")
    rng = random.Random(2)
    with (site / "film.mp4").open("wb") as file:
        file.writelines(rng.randbytes(MEGABYTE) for _ in range(megabytes))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        archive.collect("c", [f"http://127.0.0.1:{server.server_port}/"])
        server.shutdown()
    (site / "film.mp4").unlink()
    write_warc(warc := archive.folder / "film.warc.gz", megabytes)
    archive.run("import_warcs", warc, "--collection", "c")
    warc.unlink()
    archive.run("publish", "--collection", "c")


def timed(archive: Archive, host: str, target: str, **headers: str) -> float:
    began = time.perf_counter()
    with closing(HTTPConnection("127.0.0.1", archive.port, timeout=60)) as connection:
        connection.request("GET", target, headers={"Host": f"{host}:{archive.port}", **headers})
        response = connection.getresponse()
        assert response.read() and response.status == (206 if headers else 200), (target, response.status)
    return time.perf_counter() - began


def seek_ratio(archive: Archive, name: str, target: str, size: int) -> float:
    """Each seek reads a megabyte. Those near the end go to places that were not read before."""

    def seek(start: int) -> float:
        return timed(archive, "127.0.0.1", target, Range=f"bytes={start}-{start + MEGABYTE - 1}")

    for _ in range(6):  # a process's first request loads code and opens the database
        seek(0)
    pairs = [(seek(0), seek(size - number * 1_100_000)) for number in range(1, 16)]
    start, end = map(statistics.median, zip(*pairs, strict=True))
    first = pairs[0][1]
    print(f"{name} film: start {start * 1000:.1f} ms, end {end * 1000:.1f} ms, {end / start:.2f}×", end="; ")
    print(f"the first seek to the end {first * 1000:.1f} ms")
    return end / start


def be_the_crowd(port: int, target: str, size: int, rate: int | None, ready, stop, taken) -> None:
    """Runs in a process of its own. Readers start all over the film, and take `rate` bytes a second or all they can."""

    def ask(start: int) -> socket.socket:
        client = socket.create_connection(("127.0.0.1", port), timeout=60)
        head = f"GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\nRange: bytes={start}-\r\nConnection: close\r\n\r\n"
        client.sendall(head.encode())
        assert client.recv(12) == b"HTTP/1.1 206"
        client.setblocking(False)
        return client

    buffer = bytearray(MEGABYTE)
    with ExitStack() as stalled:
        for _ in range(STALLED):
            stalled.enter_context(ask(0))
        readers = [ask(size // READERS * number) for number in range(READERS)]
        ready.set()
        last = time.monotonic()
        while not stop.wait(0.05 if rate else 0.005):
            passed = time.monotonic() - last
            last += passed
            wanted = min(int(rate * passed), MEGABYTE) if rate else MEGABYTE
            for number, reader in enumerate(readers):
                with suppress(BlockingIOError):
                    count = reader.recv_into(buffer, wanted)
                    taken.value += count
                    if not count:
                        reader.close()
                        readers[number] = ask(0)


@contextmanager
def crowd(archive: Archive, target: str, size: int, rate: int | None, speeds: list[float]) -> Iterator[None]:
    ready, stop, taken = multiprocessing.Event(), multiprocessing.Event(), multiprocessing.RawValue("q")
    process = multiprocessing.Process(target=be_the_crowd, args=(archive.port, target, size, rate, ready, stop, taken))
    process.start()
    try:
        assert ready.wait(120), "the crowd was not served"
        time.sleep(0.5)
        began, before = time.monotonic(), taken.value
        yield
        speeds.append((taken.value - before) / (time.monotonic() - began) / READERS / MEGABYTE)
    finally:
        stop.set()
        process.join()
    assert process.exitcode == 0


def memory_mb(archive: Archive) -> float:
    """Of the web server's processes, on Linux."""
    pid = archive.server.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    states = [Path(f"/proc/{child}/status").read_text() for child in children]
    return sum(int(re.findall(r"RssAnon:\s+(\d+)", state)[0]) for state in states) / 1000


def page_ratio(archive: Archive, front: str, target: str, size: int, rate: int | None) -> float:
    pages = [("localhost", "/"), ("localhost", "/collections/c/"), ("127.0.0.1", f"/web/2100id_/{front}")]

    def visit() -> list[float]:
        times = []
        for _ in range(20):
            times.append(sum(timed(archive, *page) for page in pages) / len(pages))
            time.sleep(0.02)
        return times

    usual, crowded, speeds, memory = [], [], [], []
    for _ in range(ROUNDS):
        usual += visit()
        memory.append(memory_mb(archive))
        with crowd(archive, target, size, rate, speeds):
            crowded += visit()
            memory.append(memory_mb(archive))
        time.sleep(0.3)
    alone, beside = statistics.median(usual), statistics.median(crowded)
    print(f"Readers at {statistics.median(speeds):.1f} MB/s each ({'playing' if rate else 'downloading'}):", end=" ")
    print(f"a page {beside * 1000:.1f} ms, usually {alone * 1000:.1f} ms, {beside / alone:.2f}×", end="; ")
    print(f"the web server grew from {memory[0]:.0f} to {max(memory):.0f} MB")
    return beside / alone


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="of each film (default: %(default)s)")
    parser.add_argument("--keep", type=Path, help="a folder in which the archive stays for the next run")
    options = parser.parse_args()
    ratios = []
    for setup in options.runs:
        with installation(setup, options.keep and options.keep / setup) as archive:
            if not archive.data.exists():
                fill(archive, options.megabytes)
            url, size = archive.evaluate("Resource.objects.filter(mime='video/mp4').values_list('url', 'size').first()")
            archive.serve("web")
            print(f"{setup}, films of {size // MEGABYTE:,} MB")
            captured = f"/web/2100id_/{url}"
            ratios.append(seek_ratio(archive, "Captured", captured, size))
            ratios.append(seek_ratio(archive, "Imported", f"/web/2100id_/{IMPORTED}", size))
            for rate in (PLAYING, None):
                ratios.append(page_ratio(archive, url.removesuffix("film.mp4"), captured, size, rate))
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
