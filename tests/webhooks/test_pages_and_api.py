import re

import pytest
from standardwebhooks import Webhook as Verifier

from collection.models import AuditEntry
from tests.testweb.wire import Reply
from webhooks.models import Delivery, Webhook
from webhooks.sender import send_due

LIST, API = "/staff/webhooks/", "/api/v1/webhooks/"
NEW = {"name": "Catalogue", "url": "http://127.0.0.1:9/hook", "events": ["record.published"]}


def secret_in(page):
    return re.search(r"whsec_[^<]+", page.text)[0]


def confirmed(client, address, action):
    mark = client.post(address, {"action": action}).context["question"].mark
    return client.post(address, {"action": action, "confirmed": mark})


def test_an_administrator_adds_tests_changes_and_deletes_a_webhook(cast, collection, web):
    client, server = cast.client("administrator"), web({"/": Reply()})
    new = NEW | {"url": server.url(), "collection": collection.pk}
    secret = secret_in(client.post(LIST, new))
    assert "has this name already" in client.post(LIST, new).text  # as when that page is reloaded
    page = Webhook.objects.get().get_absolute_url()
    assert secret[6:] not in client.get(page).text + str(list(Webhook.objects.values()))

    client.post(page, {"action": "test"})
    assert "workers are not running" in client.get(page).text
    send_due()
    renewed = secret_in(confirmed(client, page, "secret"))
    client.post(page, {"action": "again", "id": Delivery.objects.get().pk})
    send_due()
    for key, request in zip((secret, renewed), server.log, strict=True):
        assert Verifier(key).verify(request.body, request.headers)["type"] == "webhook.test"
    assert b"Delivered,1," in b"".join(client.get(page, {"export": "csv"}).streaming_content)

    client.post(page, {"action": "pause"})
    assert "Resume it first" in client.post(page, {"action": "test"}, follow=True).text
    client.post(f"{page}change/", NEW | {"events": ["capture.failed"]})
    assert list(Webhook.objects.values_list("events", "collection", "is_paused")) == [(["capture.failed"], None, True)]
    confirmed(client, page, "delete")
    assert not Webhook.objects.exists() and not Delivery.objects.exists()
    logged = list(AuditEntry.objects.filter(action__contains="webhook").values())
    assert len(logged) == 5 and "whsec_" not in str(logged) and server.url() not in str(logged)


def test_the_api_gives_the_secret_once(cast, web):
    api, server = cast.api("administrator"), web({"/": Reply()})
    made = api.post(API, NEW | {"url": server.url(), "collection": "vote"}, "application/json").json()
    address = f"{API}{made['id']}/"
    assert "secret" not in api.get(address).json()
    test = api.post(f"{address}test/").json()
    send_due()
    assert Verifier(made["secret"]).verify(server.log[0].body, server.log[0].headers) == test["payload"]
    delivery = f"/api/v1/webhook-deliveries/{test['id']}/"
    assert api.get(delivery).json()["state"] == "delivered"
    assert api.post(f"{delivery}send-again/").json()["state"] == "waiting"
    changed = api.patch(address, {"is_paused": True}, "application/json").json()
    assert (changed["is_paused"], changed["collection"]) == (True, "vote")


@pytest.mark.parametrize(
    "url", ["catalogue.example/hook", "ftp://catalogue.example/", "https://me:pw@catalogue.example/", "http://[", "/x"]
)
def test_an_unusable_address_is_refused_beside_its_field(cast, url):
    refusal = cast.api("administrator").post(API, NEW | {"url": url}, "application/json")
    assert (refusal.status_code, list(refusal.json()["fields"])) == (400, ["url"])
