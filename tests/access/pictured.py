import pytest
from django.utils import timezone

from access.models import Thumbnail
from access.thumbnails import browser_replay
from tests.support.needs import program


def pictured(capture, image=b"a picture"):
    """Gives a capture a thumbnail, without a browser."""
    assert Thumbnail.objects.filter(pk=capture.pk).update(image=image, due_at=None, done_at=timezone.now())
    return capture


@pytest.fixture
def replaying_browser(monkeypatch):
    """At the usual priority, so that other tests cannot starve it."""
    program("chromium", "chromium-browser", "google-chrome")
    monkeypatch.setattr(browser_replay, "NICENESS", 0)
    yield
    browser_replay.pool().close()
