"""Building a site and serving it."""

import contextlib
import functools
import http.server
import json
import shutil
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.realweb.programs import process
from tests.realweb.site import CDN, PORT, Answer, Site


class Handler(http.server.SimpleHTTPRequestHandler):
    extensions_map = {
        ".m3u8": "application/vnd.apple.mpegurl",
        ".m4s": "video/iso.segment",
        ".md": "text/markdown",
        ".mjs": "text/javascript",
        ".mpd": "application/dash+xml",
        ".ts": "video/mp2t",
        ".vtt": "text/vtt",
    }

    def __init__(self, answers: dict[str, Answer], *args, directory: Path) -> None:
        self.answers = answers
        super().__init__(*args, directory=directory)

    def do_GET(self) -> None:
        asked = urlsplit(self.path)
        if asked.path not in self.answers:
            super().do_GET()
            return
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        made = self.answers[asked.path](dict(parse_qsl(asked.query)), sent)
        media_type, body = _encode(made)
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def list_directory(self, path) -> None:
        self.send_error(404)

    def end_headers(self) -> None:
        self.send_header("Access-Control-Allow-Origin", "*")
        super().end_headers()

    def log_message(self, *args) -> None:
        pass


def _encode(made: object) -> tuple[str, bytes]:
    if isinstance(made, bytes):
        return "image/png", made
    if isinstance(made, str):
        return "text/html; charset=utf-8", made.encode()
    return "application/json", json.dumps(made).encode()


@contextlib.contextmanager
def static(folder: Path, url: str, answers: dict[str, Answer]) -> Iterator[None]:
    handler = functools.partial(Handler, answers, directory=folder)
    with http.server.ThreadingHTTPServer((urlsplit(url).hostname, PORT), handler) as server:
        server.handle_error = lambda *args: None  # a crawler's guesses lack the parameters that answers expect
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def php(root: Path, url: str, *router: Path) -> contextlib.AbstractContextManager[None]:
    settings = ("-d", "opcache.enable_cli=1", "-d", "display_errors=0")
    return process("env", "PHP_CLI_SERVER_WORKERS=4", "php", *settings, "-S", urlsplit(url).netloc, "-t", root, *router)


def wait_for(url: str) -> None:
    address = urlsplit(url)
    for _ in range(1200):
        with contextlib.suppress(OSError), socket.create_connection((address.hostname, address.port)):
            return
        time.sleep(0.1)
    raise SystemExit(f"{url} did not start.")


def build(site: Site, url: str, cache: Path, *, again: bool) -> None:
    """Make the site's folder in the cache, unless it is there."""
    marker = cache / f"{site.name}.built"
    if marker.exists() and not again:
        return
    marker.unlink(missing_ok=True)
    folder = cache / site.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    site.make(folder, url)
    marker.touch()


@contextlib.contextmanager
def live(site: Site, url: str, cache: Path) -> Iterator[None]:
    """Serve the site and the CDN for the block."""
    folder = cache / site.name
    server = site.server(folder, url) if site.server else static(folder, url, site.answers)
    with static(cache / "node_modules", CDN, {}), server:
        wait_for(url)
        yield
