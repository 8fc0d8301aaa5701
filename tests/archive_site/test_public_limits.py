import threading
from copy import copy

import pytest
from django.db import connection
from django.urls import URLResolver, get_resolver

from acquisition.models import Resource
from archive_site import public_limits
from core.web.streaming import CLIENT_LEFT
from tests.access.scene import Scene
from tests.support.content_routes import URL, WORD
from tests.support.routes import ANYONE
from tests.test_permissions import ROUTES


def views_in(patterns, namespace=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from views_in(pattern.url_patterns, namespace + f"{pattern.namespace}:" * bool(pattern.namespace))
        else:
            yield f"{namespace}{pattern.name}", pattern.callback


def test_every_route_that_anyone_can_read_is_limited():
    limited = {name for name, view in views_in(get_resolver().url_patterns) if public_limits.is_public(view)}
    assert {route.name for route in ROUTES if route.allowed == ANYONE and route.method == "get"} <= limited
    assert not {"staff_home", "api:site-list"} & limited


def test_a_request_that_runs_out_of_time_is_refused_in_its_own_format(collection, cast, reader, replay, monkeypatch):
    Scene(collection, cast)
    monkeypatch.setattr(public_limits, "SECONDS", 0)
    pages = [reader.get(f"/search/?q={WORD}"), reader.post("/oai", {"verb": "ListSets"}), replay.get(f"/web/*/{URL}")]
    assert all(page.status_code == 503 and "This takes too long" in page.text for page in pages)
    query = replay.get(f"/cdx?url={URL}")
    assert query.status_code == 503 and "Narrow it" in query.json()["message"]
    listed = reader.get("/api/v1/records/")
    assert (listed.status_code, listed.json()["code"]) == (503, "too-slow")
    assert cast.client("curator").get("/staff/").status_code == 200


def test_no_work_is_done_for_a_client_that_has_left(db, replay):
    left = threading.Event()
    left.set()
    assert replay.get(f"/cdx?url={URL}", **{CLIENT_LEFT: left}).status_code == 503


def test_a_stalled_download_keeps_no_snapshot_of_the_database(collection, cast, reader, replay):
    scene = Scene(collection, cast)
    resource = scene.capture.resources.all()[0]
    resource.pk = None
    Resource.objects.bulk_create(copy(resource) for _ in range(2500))
    curator = cast.client("curator")
    downloads = [replay.get(f"/cdx?url={URL}"), curator.get(f"/staff/collections/{collection.slug}/exports/cdxj/")]
    cursors = []

    def note_cursor(run, sql, params, many, context):
        cursors.append(context["cursor"].cursor)
        return run(sql, params, many, context)

    with connection.execute_wrapper(note_cursor):
        assert all(next(iter(download.streaming_content)) for download in downloads)
    assert cursors
    for cursor in cursors:
        with pytest.raises(connection.Database.Error, match="closed"):
            cursor.fetchone()
