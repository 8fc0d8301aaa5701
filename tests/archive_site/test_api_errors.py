"""One shape for every failure, and the limit on the rate of requests."""

import os
from datetime import UTC, datetime
from ipaddress import ip_network

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from archive_site.api.throttling import _count_in_file
from collection.api.sites import Sites

JSON = {"content_type": "application/json"}


def test_every_failure_has_one_shape_and_a_code(cast, monkeypatch):
    api, nominations = cast.api("curator"), "/api/v1/nominations/"
    api.raise_request_exception = False
    monkeypatch.setattr(Sites, "list", lambda *args: 1 / 0)
    failures = [
        (400, "invalid", api.post(nominations, {"collection": "vote", "url": "ftp://files.example/"})),
        (400, "invalid", api.post(nominations, "[]", **JSON)),
        (400, "unknown-parameter", api.get(f"{nominations}?colour=red")),
        (400, "malformed", api.get(f"{nominations}?q=%00")),
        *((400, "malformed", api.post(nominations, body, **JSON)) for body in ("{", "[" * 10**5, "1e999")),
        *((400, "malformed", api.post(nominations, f'{{"\\u{code}": 1}}', **JSON)) for code in ("0000", "d800")),
        (401, "no-token", cast.api("anonymous").get(nominations)),
        (401, "bad-token", api.get(nominations, headers={"authorization": "Token wrong"})),
        (403, "forbidden", api.post("/api/v1/collections/", {"slug": "mine"})),
        (404, "not-found", api.get("/api/v1/sites/999/")),
        (404, "no-such-route", api.get("/api/v1/sites/one/")),
        (404, "no-such-route", slashless := api.post("/api/v1/nominations")),
        (405, "method-not-allowed", api.delete(nominations)),
        (406, "not-acceptable", api.get("/api/v1/schema/", headers={"accept": "image/png"})),
        (413, "too-large", api.post(nominations, " " * 20_000_000, **JSON)),
        (415, "unsupported-media-type", api.post(nominations, "<a/>", content_type="text/xml")),
        (500, "server-error", api.get("/api/v1/sites/")),
    ]
    for status, code, response in failures:
        assert list(body := response.json()) == ["code", "detail", "fields"] and body["detail"]
        assert (response.status_code, body["code"]) == (status, code)
    assert "http://" in failures[0][2].json()["fields"]["url"][0]
    assert slashless.json()["detail"].endswith("/api/v1/nominations/")
    assert "<html" in cast.client("anonymous").get("/?q=%00").text


def test_a_route_answers_in_its_own_format_whatever_is_asked_for(cast):
    answer = cast.api("curator").get("/api/v1/collections/vote/exports/mods/", headers={"accept": "application/xml"})
    assert answer.status_code == 200 and "xml" in answer["Content-Type"]


@pytest.mark.parametrize("counted_in", ["file", "redis"])
def test_each_token_and_each_address_has_its_own_allowance(counted_in, cast, settings, tmp_path, request):
    settings.API_PER_MINUTE, settings.DATA_DIR, settings.TRUSTED_PROXIES = 2, tmp_path, [ip_network("127.0.0.1")]
    settings.REDIS_URL = request.getfixturevalue("redis_url") if counted_in == "redis" else ""

    def statuses(client, path="records", **headers):
        return [client.get(f"/api/v1/{path}/", headers=headers).status_code for _ in range(3)]

    with time_machine.travel(datetime(2026, 11, 3, 12, 0, 45, tzinfo=UTC), tick=False) as clock:
        one, another, anyone = cast.api("curator"), cast.api("curator"), cast.api("anonymous")
        with CaptureQueriesContext(connection) as queries:
            assert statuses(one) == statuses(another) == statuses(anyone) == [200, 200, 429]
        assert all(query["sql"].startswith("SELECT") for query in queries)
        assert statuses(anyone, x_forwarded_for="2001:db8::1") == [200, 200, 429]
        assert statuses(anyone, x_forwarded_for="192.0.2.9, 2001:db8::2") == [429] * 3
        assert statuses(anyone, "sites", x_forwarded_for="192.0.2.1", authorization="Token x") == [401, 401, 429]
        refusal = one.get("/api/v1/records/")
        assert (refusal["Retry-After"], refusal.json()["code"]) == ("15", "throttled")
        clock.shift(15)
        assert statuses(one) == [200, 200, 429]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_processes_share_one_count(settings, tmp_path):
    settings.DATA_DIR, child = tmp_path, None
    try:
        child = os.fork()
        for _ in range(500):
            _count_in_file(b"a caller", 1)
    finally:
        if child == 0:
            os._exit(0)
    os.waitpid(child, 0)
    assert _count_in_file(b"a caller", 1) == 1001
