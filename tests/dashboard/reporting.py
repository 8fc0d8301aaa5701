"""A clock to set, and captures that ended when a test says."""

from datetime import UTC, datetime

import pytest
from django.utils import timezone

from acquisition.models import Capture, WarcFile
from collection.models import Collection


@pytest.fixture
def clock(monkeypatch, collection):
    """Sets the time, in UTC. Models' defaults keep the real one."""

    def set_to(text):
        now = datetime.fromisoformat(text).replace(tzinfo=UTC)
        monkeypatch.setattr(timezone, "now", lambda: now)
        return now

    Collection.objects.update(created_at=set_to("2024-01-10 09:00"))
    collection.refresh_from_db()
    return set_to


def ended(site, at, state="finished", size=0, **more):
    times = {"requested_at": at, "finished_at": at} | more
    capture = Capture.objects.create(site=site, state=state, crawl_settings={"seeds": [site.url]}, url_count=3, **times)
    if size:
        WarcFile.objects.create(capture=capture, name=f"{capture.pk}.warc.gz", size=size)
    return capture
