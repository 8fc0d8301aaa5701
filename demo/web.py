"""The fictional sites, each served on a loopback port of its own."""

import json
import threading
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from typing import Any

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import timezone

_PAGES = {"/": "Home", "/issues.html": "Issues", "/news.html": "News", "/about.html": "About"}
_FILES = {"/site.css": "text/css", "/emblem.svg": "image/svg+xml", "/feed.xml": "application/rss+xml"}


@dataclass
class DemoSite:
    details: dict[str, Any]
    url: str = ""
    edition: int = 2  # 1 before the election, and 2 after it
    neighbours: list["DemoSite"] = field(default_factory=list)  # that it links to

    def answer(self, path: str, details: dict[str, Any], at: datetime) -> tuple[str, bytes] | None:
        """Return the content type and body at a path, or None if there is nothing. `details` are an edition's own."""
        details = self.details | details
        if path == "/leaflet.pdf" and "leaflet" in details:
            lines = [details["name"], *details["issues"], "This leaflet is fictional."]
            return "application/pdf", leaflet(details["leaflet"], lines)
        if path not in (*_PAGES, *_FILES, details.get("statement", {}).get("path")):
            return None
        context = details | {"news": details["news"][::-1], "pages": _PAGES, "path": path, "at": at}
        context["neighbours"] = self.neighbours
        body = render_to_string(f"demo{path if path in _FILES else '/page.html'}", context)
        return f"{_FILES.get(path, 'text/html')}; charset=utf-8", body.encode()


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, site: DemoSite, *args: Any) -> None:
        self._site = site
        super().__init__(*args)

    def do_GET(self) -> None:
        site = self._site
        own = site.details.get("before" if site.edition == 1 else "after", {})
        answer = site.answer(self.path, {"news": site.details["news"][: site.edition]} | own, timezone.now())
        if answer and not (site.edition == 1 and self.path == site.details.get("mislaid")):
            self._send(*answer)
        else:
            self.send_error(404)

    def _send(self, content_type: str, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args: Any, **kwargs: Any) -> None:
        """Log nothing, since the terminal belongs to the archive."""


@contextmanager
def fictional_web() -> Iterator[list[DemoSite]]:
    """Serve the sites while the block runs, on the ports of the last run so that they can be captured again."""
    sites = [DemoSite(each) for each in tomllib.loads((files(__package__) / "sites.toml").read_text("utf-8"))["sites"]]
    remembered = settings.DATA_DIR / "demo-ports.json"
    ports = json.loads(remembered.read_text()) if remembered.exists() else {}
    with ExitStack() as servers:
        for site in sites:
            name = site.details["name"]
            address = ("127.0.0.1", ports.get(name, 0))
            server = servers.enter_context(ThreadingHTTPServer(address, partial(_Handler, site)))
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            servers.callback(server.shutdown)
            ports[name] = server.server_port
            site.url = f"http://127.0.0.1:{server.server_port}/"
        for site in sites:
            kind = site.details["type"]
            site.neighbours = [other for other in sites if kind in other.details.get("linked", {}).get("by", ())]
        remembered.write_text(json.dumps(ports))
        yield sites


def leaflet(title: str, lines: Iterable[str]) -> bytes:
    """Return a PDF file of one page, so that the demo has some to search for."""
    text = " ".join(f"0 -28 Td {_string(line)} Tj" for line in lines)
    content = f"BT /F1 20 Tf 60 760 Td {_string(title)} Tj /F1 12 Tf {text} ET"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F1{font}>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        f"<</Title{_string(title)}>>",
    ]
    body = "%PDF-1.4\n"
    table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R/Info 5 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode()


def _string(text: str) -> str:
    return f"<{text.encode('cp1252').hex()}>"
