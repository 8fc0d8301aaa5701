"""`gleanery web` with a few views that tell what it does. LIMIT_NAME in the environment changes a limit."""

import hashlib
import os
import sys
import threading
import time
from collections import Counter

from django.db import connection
from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.urls import path

from core.web.streaming import PausableResponse, client_has_left

events = Counter()


def block(number):
    return b"%07d\n" % number * 8192  # 64 KB


def blocks(name, count):
    try:
        for number in range(count):
            events[f"{name} made"] += 1
            yield block(number)
    finally:
        events[f"{name} closed"] += 1


def from_cursor(name, count):
    thread = threading.get_ident()
    with connection.cursor() as cursor:
        cursor.execute("WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n")
        for number, content in enumerate(blocks(name, count)):
            assert cursor.fetchone() == (number,) and threading.get_ident() == thread
            yield content


def breaking():
    yield from blocks("broken", 20)
    raise OSError("the record is damaged")


def upload(request):
    events["uploads begun"] += 1
    digest = hashlib.sha256()
    while content := request.read(65536):
        digest.update(content)
    return HttpResponse(digest.hexdigest())


def patient(request):
    events["waiting"] += 1
    while not client_has_left(request):
        time.sleep(0.01)
    events["gave up"] += 1
    return HttpResponse()


def echo(request, rest):
    return JsonResponse({name: value for name, value in request.META.items() if isinstance(value, str)})


urlpatterns = [
    path("events", lambda request: JsonResponse(dict(events))),
    path("file/<name>/<int:count>", lambda request, name, count: PausableResponse(blocks(name, count))),
    path("rows/<name>/<int:count>", lambda request, name, count: StreamingHttpResponse(from_cursor(name, count))),
    path("broken/file", lambda request: PausableResponse(breaking())),
    path("broken/rows", lambda request: StreamingHttpResponse(breaking())),
    path("upload", upload),
    path("refuse", lambda request: HttpResponse(status=403)),
    path("empty", lambda request: HttpResponse("Not to be sent", status=204)),
    path("patient", patient),
    path("echo/<path:rest>", echo),
]

if __name__ == "__main__":
    from django.conf import settings
    from django.core.management import call_command

    from archive_site.runtime.startup import start_django

    start_django()
    from archive_site.management.commands import web
    from archive_site.web import bodies, protocol

    settings.ROOT_URLCONF = __spec__.name
    settings.MIDDLEWARE = []
    web.welcome = lambda: print("Press Ctrl-C to stop.", flush=True)  # its links lead to pages that are not here
    for name, value in os.environ.items():
        for module in (bodies, protocol):
            if name.startswith("LIMIT_") and hasattr(module, name[6:]):
                setattr(module, name[6:], int(value))
    call_command(*sys.argv[1:], "--processes", "1")
