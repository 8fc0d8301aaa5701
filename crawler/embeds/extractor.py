"""yt-dlp, in a short-lived process: this file, as a script.

It can open no connection and start no program. It writes each request as a line of JSON, and reads the answer in the
same way. Its last line is the film's details, or an error.
"""

import json
import resource
import sys
from base64 import b64decode, b64encode
from email.message import Message
from io import BytesIO
from types import SimpleNamespace
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import Request as CookieRequest

MAX_CPU_SECONDS = 60
MAX_MEMORY = 1 << 30
MAX_REDIRECTS = 10

_FORBIDDEN = ("socket.", "subprocess.", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn")
_OPTIONS = {
    "quiet": True,
    "no_warnings": True,
    "cachedir": False,
    "js_runtimes": {},
    "geo_bypass": False,
    "check_formats": False,
    "extractor_retries": 0,
    "format": "b*",
    "noplaylist": True,
    "lazy_playlist": True,
    "playlist_items": "1",
}


def confine() -> None:
    """Forbid this process the network and other programs, for good."""

    def refuse(event: str, _arguments: Any) -> None:
        if event.startswith(_FORBIDDEN):
            raise PermissionError(f"{event} is not allowed")

    sys.addaudithook(refuse)


def _say(message: dict[str, Any]) -> None:
    print(json.dumps(message), file=sys.__stdout__, flush=True)


def _open(downloader: Any, request: Any) -> Any:
    """Stand in for `YoutubeDL.urlopen`, which chooses among its own ways to the network."""
    from yt_dlp.networking import Request, Response
    from yt_dlp.networking.exceptions import HTTPError, TransportError

    request = Request(request) if isinstance(request, str) else request
    url = request.url
    method = request.method
    body = request.data or b""
    headers = {**downloader.params["http_headers"], **request.headers}
    for _ in range(MAX_REDIRECTS + 1):
        cookie = downloader.cookiejar.get_cookie_header(url)
        sent = ({"Cookie": cookie} if cookie else {}) | headers
        _say({"request": {"url": url, "method": method, "headers": sent, "body": b64encode(body).decode()}})
        answer = json.loads(sys.stdin.readline())
        if "error" in answer:
            raise TransportError(answer["error"])
        received = Message()
        for name, value in answer["headers"]:
            received[name] = value
        downloader.cookiejar.extract_cookies(SimpleNamespace(info=lambda each=received: each), CookieRequest(url))
        response = Response(BytesIO(b64decode(answer["body"])), url, received, answer["status"])
        if response.status < 300:
            return response
        if response.status >= 400 or not received["Location"]:
            break
        onward = urljoin(url, received["Location"])
        if urlsplit(onward)[:2] != urlsplit(url)[:2]:
            headers = {name: value for name, value in headers.items() if name not in ("Cookie", "Authorization")}
        if response.status < 307 and method == "POST":
            method = "GET"
            body = b""
        url = onward
    raise HTTPError(response)


def _details(url: str, headers: dict[str, str]) -> dict[str, Any]:
    from yt_dlp import YoutubeDL

    class Downloader(YoutubeDL):
        urlopen = _open

    downloader = Downloader(_OPTIONS | {"http_headers": headers})
    details = downloader.extract_info(url, download=False)
    while details and "entries" in details:
        details = next(iter(details["entries"]), None)
    if not details:
        return {"error": "It names no film."}
    # Machines translate the captions into every language.
    captions = details.pop("automatic_captions", None) or {}
    spoken = {name.removesuffix("-orig"): each for name, each in captions.items() if name.endswith("-orig")}
    details["subtitles"] = spoken | (details.get("subtitles") or {})
    return {"details": downloader.sanitize_info(details)}


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))  # holds even if its parent is killed
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    sys.stdout = sys.stderr
    confine()
    try:
        _say(_details(**json.loads(sys.stdin.readline())))
    except Exception as error:  # an extractor can fail in any way on a page that has changed
        _say({"error": str(error)})
