"""The application and replay share a server, and nothing else."""

import pytest
from django.test import Client

from tests.support import make


@pytest.mark.parametrize("path", ["/staff/", "/staff/sign-in/", "/api/v1/", "/search/", "/static/staff.js"])
def test_the_replay_host_does_not_serve_the_application(replay, path):
    response = replay.get(path)
    assert response.status_code == 404 and not response.cookies


def test_the_replay_hosts_front_page_leads_to_the_application(replay):
    assert replay.get("/")["Location"] == "http://localhost:8000/"


def test_the_application_host_serves_no_archived_content(collection, web, reader, replay):
    url = web().url()
    make.public_capture(collection, url)
    assert replay.get(f"/web/2100id_/{url}").status_code == 200
    assert reader.get(f"/web/2100id_/{url}").status_code == 404


def test_another_host_name_is_refused_with_advice(db):
    response = Client(headers={"host": "elsewhere.example"}).get("/")
    assert response.status_code == 400 and "GLEANERY_URL" in response.text


def test_application_pages_load_nothing_from_other_hosts(reader, settings):
    policy = dict(part.split(" ", 1) for part in reader.get("/")["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == "'none'" and policy["script-src"] == policy["style-src"] == "'self'"
    assert policy.pop("form-action") == f"'self' {settings.REPLAY_URL}"
    assert {source for sources in policy.values() for source in sources.split()} == {"'self'", "'none'", "data:"}


def test_a_nul_in_an_address_is_refused(reader):
    assert reader.get("/search/?q=%00").status_code == 400
