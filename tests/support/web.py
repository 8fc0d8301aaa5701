"""Sites on loopback for the archive to capture."""

import threading
from contextlib import ExitStack, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.testweb.casebook import GIF, css, page
from tests.testweb.wire import NOT_FOUND, Reply, Server


def small_site(title="Penny Placeholder for Governor"):
    """Two styled pages and an image, by path."""
    head = f'<!doctype html><html lang="de"><title>{title}</title><link rel=stylesheet href="/site.css">'
    return {
        "/": page(
            f'{head}<meta name=description content="A test site."><h1>Welcome</h1><img src=a.gif><a href=news>News</a>'
        ),
        "/news": page(f"{head}<h1>The news</h1>"),
        "/site.css": css("h1 { color: rgb(1, 2, 3) }"),
        "/a.gif": Reply(GIF, "image/gif"),
    }


@pytest.fixture
def web():
    """`web(pages)` serves replies by path (a small site by default), and returns the server. Its `pages` can change."""
    with ExitStack() as servers:

        def serve(pages=None, **options):
            pages = small_site() if pages is None else pages

            def handler(request):
                found = pages.get(request.target, NOT_FOUND)
                return found(request) if callable(found) else found

            server = servers.enter_context(Server(["127.0.0.1"], 0, handler, **options))
            server.pages = pages
            return server

        yield serve


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served_folder(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
