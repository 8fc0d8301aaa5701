"""Pulls that are asked for on the page or by the API, and run by a worker."""

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from acquisition.imports import importer
from acquisition.models import Pull, WarcImport
from acquisition.pulls.orders import list_url
from acquisition.pulls.tasks import run_pulls
from core.locks import alone
from tests.acquisition.pulls.wasapi import PASSWORD, pull, ranged
from tests.support.forms import confirm
from tests.testweb.wire import Reply

PAGE = reverse("acquisition:pulls", args=["vote"])
LOGIN = {"username": "ann", "password": PASSWORD}
LIST = "https://a.example/wasapi/v1/webdata"


@pytest.mark.both_databases
def test_a_curator_mistypes_the_password_and_pulls_again(server, cast):
    curator = cast.client("curator")
    address = curator.post(PAGE, {"url": server.url(), "username": "ann", "password": "mistyped"})["Location"]
    assert "mistyped" not in str(Pull.objects.values().get()) + curator.get(address).text
    run_pulls()
    assert "did not accept" in curator.get(address).text and not Pull.objects.get().sealed
    assert "1 pull from a server is incomplete" in curator.get(reverse("staff_home")).text
    refused = curator.post(address, LOGIN | {"token": "secret-token"}).text
    assert "Give either" in refused and "secret-token" not in refused and "sésame" not in refused
    for client in (curator, cast.client("acquisition")):
        client.post(address, LOGIN)
    run_pulls()
    assert Pull.objects.values_list("state", "sealed").get() == ("finished", "")
    assert WarcImport.objects.filter(uploaded_by__username="acquisition", holds_captures=True).count() == 3
    assert "ARCHIVEIT-12-2.warc.gz" in curator.get(address).text


def test_a_worker_tries_a_server_that_is_down_again_by_itself(server, cast):
    api = cast.api("curator")
    made = api.post("/api/v1/pulls/", {"collection": "vote", "url": server.url(), "token": "secret-token"})
    assert made.status_code == 202 and "secret-token" not in made.text
    address = f"/api/v1/pulls/{made.json()['id']}/"
    server.send_file = lambda request, content: Reply(status="503 Service Unavailable")
    for _twice in range(2):
        run_pulls()
    shown = api.get(address).json()
    assert (shown["state"], shown["remaining_count"], len(server.downloads())) == ("waiting", 3, 9)
    server.send_file = ranged
    Pull.objects.update(retry_at=timezone.now())
    run_pulls()
    assert api.get(address).json()["imported_count"] == 3 and not Pull.objects.get().sealed
    assert api.get("/api/v1/pulled-files/", {"pull": shown["id"], "state": "finished"}).json()["count"] == 3


def test_stopping_forgets_the_password_and_keeps_what_came(server, cast, monkeypatch):
    curator = cast.client("curator")
    stop = curator.post(PAGE, {"url": server.url(), **LOGIN})["Location"] + "stop/"
    run_import = importer.run_import
    monkeypatch.setattr(importer, "run_import", lambda source: (run_import(source), confirm(curator.post(stop))))
    run_pulls()
    assert Pull.objects.values_list("state", "sealed").get() == ("stopped", "") and WarcImport.objects.count() == 1


def test_a_pull_runs_once_at_a_time_and_a_dead_command_is_noticed(server, cast):
    pull(server)
    Pull.objects.update(state="running")
    with alone(f"pull-{Pull.objects.get().pk}"):
        run_pulls()
        assert "being pulled already" in pull(server)[0]
        assert "being pulled already" in cast.client("curator").post(PAGE, {"url": server.url(), **LOGIN}).text
    run_pulls()
    assert "was interrupted" in Pull.objects.get(state="failed").problems[0]


@pytest.mark.parametrize(
    ("typed", "number", "url"),
    [
        (" A.example ", " 12 ", f"{LIST}?collection=12"),
        ("https://a.example/wasapi/v1/", "", LIST),
        (f"{LIST}?page=3&crawl=5&collection=12", "", f"{LIST}?collection=12&crawl=5"),
        (f"{LIST}?collection=12", "13", f"{LIST}?collection=13"),
    ],
)
def test_one_list_has_one_address(typed, number, url):
    assert list_url(typed, number) == url


@pytest.mark.parametrize("typed", ["https://ann:hidden@a.example/", f"{LIST}?token=hidden", "file:///hidden", ""])
def test_a_bad_address_is_refused_and_not_repeated(typed):
    with pytest.raises(ValidationError) as refusal:
        list_url(typed)
    assert "hidden" not in str(refusal.value)
