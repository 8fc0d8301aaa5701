"""Dispatchers whose turns the test takes itself, with real captures in their threads."""

from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from acquisition.index.indexer import index_waiting
from acquisition.models import Capture, build_capture
from acquisition.worker import crew, dispatcher
from crawler.settings import Settings
from tests.support import make
from tests.support.needs import eventually
from tests.testweb.casebook import page, prose
from tests.testweb.wire import Raw


@pytest.fixture
def workers(settings, tmp_path, monkeypatch):
    """`workers(name)` gives a dispatcher, as if on a machine of its own unless `beside` names another."""
    monkeypatch.setattr(dispatcher, "TICK_SECONDS", 1e-6)
    monkeypatch.setattr(crew, "OWN_CAPTURES", 1000)  # where a test's patches reach them
    with ExitStack() as running:

        def start(name="one", beside=None):
            settings.DATA_DIR = tmp_path / (beside or name)
            settings.DATA_DIR.mkdir(exist_ok=True)
            return running.enter_context(dispatcher.Dispatcher(name))

        yield start


def ask(collection, url, *, priority=50, not_before=None, actor=None, site=None, **settings):
    site = site or make.approved_site(collection, url)
    frozen = Settings([url], **{"delay": 0, **settings})
    capture = build_capture(site, frozen, actor, priority=priority, not_before=not_before)
    capture.save()
    return capture


def until(worker, capture, seconds=30, **wanted):
    """Take turns until the capture matches."""

    def turn():
        worker.turn()
        index_waiting()
        return Capture.objects.filter(pk=capture.pk, **wanted).exists()

    eventually(turn, seconds)
    capture.refresh_from_db()


def let_leases_lapse():
    Capture.objects.exclude(lease_until=None).update(lease_until=timezone.now() - timedelta(seconds=1))


def chain(count, hangs_at=None):
    """Pages that each link to the next. One of them may hang, the first time that it is asked for."""
    pages = {f"/{n or ''}": page(f"<p>{prose(n)}" + f"<a href=/{n + 1}>on</a>" * (n + 1 < count)) for n in range(count)}
    if hangs_at:
        path = f"/{hangs_at}"
        replies = [Raw([25.0])]
        later = pages[path]
        pages[path] = lambda request: replies.pop() if replies else later
    return pages


def wait_for_request(server, target):
    eventually(lambda: any(request.target == target and request.ended for request in server.log), 30)


def paths(capture):
    return sorted({"/" + url.split("/", 3)[3] for url in capture.resources.values_list("url", flat=True)})
