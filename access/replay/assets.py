"""The few static files that replay needs."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.views.static import serve

from access.replay import responses

_FILES = {
    "sw.js": "worker.js",
    "wabac.js": "vendor/wabac-sw.js",
    "frame.js": "frame.js",
    "gleanery.css": "gleanery.css",
    "icon.svg": "icon.svg",
}


def asset(request: HttpRequest, name: str) -> HttpResponseBase:
    found = finders.find(_FILES[name]) if name in _FILES else None
    if not found:
        raise Http404
    path = Path(found)
    response = serve(request, path.name, document_root=str(path.parent))
    response["Content-Security-Policy"] = responses.CONTAINED
    response["Cache-Control"] = "no-cache"
    return response
