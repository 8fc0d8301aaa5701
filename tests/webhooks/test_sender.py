import hmac
from base64 import b64decode, b64encode
from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from crawler.guard import Guard
from tests.support import make
from tests.support.cast import make_collection
from tests.support.certificates import certificates  # noqa: F401
from tests.support.proxies import http_proxy
from tests.testweb.wire import Raw, Reply
from webhooks import actions, messages, sender
from webhooks.models import Delivery, Webhook
from webhooks.sender import send_due

BROKEN = Reply(status="500 Internal Server Error")


def queue(server, count=1):
    data = {"site": 1, "record": 1}
    return [server.webhook.deliveries.create(event="record.published", data=data) for _ in range(count)]


def result_of_test(server):
    delivery = actions.send_test(server.webhook)
    send_due()
    delivery.refresh_from_db()
    return delivery


def test_the_signature_is_as_the_manual_says(receiver):
    server = receiver()
    delivery = result_of_test(server)
    (request,) = server.log
    signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    digest = hmac.digest(b64decode(server.secret.removeprefix("whsec_")), signed, "sha256")
    assert request.headers["webhook-signature"] == f"v1,{b64encode(digest).decode()}"
    assert (request.method, request.headers["content-type"]) == ("POST", "application/json")
    assert (delivery.state, delivery.status, delivery.message_id) == ("delivered", 200, request.headers["webhook-id"])


@pytest.mark.both_databases
def test_a_message_is_tried_less_and_less_often_then_given_up_and_can_be_sent_again(receiver, cast, time_machine):
    time_machine.move_to(began := timezone.now(), tick=False)
    server = receiver(BROKEN)
    (delivery,) = queue(server)
    for tries in range(1, 15):
        send_due()
        send_due()
        assert len(server.log) == tries
        delivery.refresh_from_db()
        time_machine.move_to(max(delivery.due_at, Webhook.objects.get().rests_until), tick=False)
    assert (delivery.state, delivery.status) == ("failed", 500)
    assert timedelta(days=2.5) < timezone.now() - began < timedelta(days=3)
    assert "“Receiver 1” has been failing" in cast.client("administrator").get("/staff/").text
    assert "Receiver 1" not in cast.client("curator").get("/staff/").text

    server.pages["/hook"] = Reply(status="204 No Content")
    actions.send_again(server.webhook, Delivery.objects.all())
    send_due()
    assert Delivery.objects.get().state == "delivered"
    assert {request.headers["webhook-id"] for request in server.log} == {delivery.message_id}
    assert "Receiver 1" not in cast.client("administrator").get("/staff/").text


def test_a_long_queue_does_not_hammer_a_broken_receiver_and_is_sent_when_it_is_mended(receiver, time_machine):
    server = receiver(BROKEN)
    queue(server, 20)
    send_due()
    assert len(server.log) == 3
    server.pages["/hook"] = Reply()
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    send_due()
    assert Delivery.objects.filter(state="delivered").count() == 20


def test_a_slow_receiver_holds_up_no_other(receiver):
    def answer_last():
        while len(quick.log) < 5:
            yield 0.01
        yield Reply().encode()

    slow = receiver(lambda request: Raw(answer_last()))
    quick = receiver()
    queue(slow)
    queue(quick, 5)
    send_due()
    assert list(Delivery.objects.values_list("state", "tries")) == [("delivered", 1)] * 6


@pytest.mark.parametrize(
    "reply, words",
    [
        (Reply(status="307 Temporary Redirect", headers={"Location": "/elsewhere"}), "a redirect"),
        (Raw([30.0]), "did not answer within"),
        (Raw([]), "broke off"),
    ],
    ids=["redirect", "silence", "hang-up"],
)
def test_a_failure_is_named(receiver, monkeypatch, reply, words):
    monkeypatch.setattr(messages, "ANSWER_SECONDS", 1)
    server = receiver(reply)
    delivery = result_of_test(server)
    assert delivery.state == "failed" and words in delivery.problem
    assert [request.target for request in server.log] == ["/hook"]


def test_nothing_goes_to_a_private_or_untrusted_host_or_unsigned(receiver, settings, certificates):  # noqa: F811
    untrusted = receiver(tls=certificates.context)
    assert "is not trusted" in result_of_test(untrusted).problem
    server = receiver()
    settings.NETWORK_GUARD = Guard()
    assert "GLEANERY_ALLOW_SERVERS" in result_of_test(server).problem
    settings.SECRET_KEY = "another"
    assert "GLEANERY_SECRET_KEY" in result_of_test(server).problem
    assert not server.log and not untrusted.log


def test_a_receiver_on_our_own_network_is_allowed_without_opening_it_to_captures(receiver, settings):
    server = receiver()
    settings.NETWORK_GUARD = Guard(servers=Guard.parse("127.0.0.0/8").allowed)
    assert result_of_test(server).state == "delivered"
    capture = make.capture(make.approved_site(make_collection(), server.url()))
    assert capture.state == "failed" and [request.target for request in server.log] == ["/hook"]


def test_an_address_is_stored_sealed_and_asked_for_again_under_another_key(receiver, settings):
    server = receiver()
    actions.change_webhook(server.webhook, url=server.url("/hook?token=quagga"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM webhooks_webhook")
        assert "quagga" not in str(cursor.fetchall())
    assert Webhook.objects.get().url == server.url("/hook?token=quagga")
    settings.SECRET_KEY = "another"
    actions.renew_secret(Webhook.objects.get())
    assert "Enter it again" in result_of_test(server).problem


def test_a_receiver_may_have_a_certificate_from_our_own_authority(receiver, settings, certificates):  # noqa: F811
    server = receiver(tls=certificates.context)
    actions.change_webhook(server.webhook, url=server.url("/hook", "localhost"))
    assert "GLEANERY_CA_FILE" in result_of_test(server).problem
    settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, ca_file=certificates.authority)
    assert result_of_test(server).state == "delivered"


def test_messages_go_through_the_proxy_and_lose_no_try_while_it_is_down(receiver, settings):
    server = receiver()
    with http_proxy([server.port]) as proxy:
        settings.NETWORK_GUARD = replace(settings.NETWORK_GUARD, proxy=proxy.setting())
        assert result_of_test(server).state == "delivered"
        proxy.stop()
        delivery = result_of_test(server)
    assert (delivery.state, delivery.tries, len(server.log)) == ("waiting", 0, 1)
    assert "GLEANERY_PROXY" in Webhook.objects.get().problem


@pytest.mark.both_databases
def test_a_dead_workers_message_is_sent_after_its_lease_and_its_late_result_is_ignored(receiver, time_machine):
    server = receiver()
    queue(server)
    (claim,) = sender._claim_due()
    send_due()
    assert not server.log
    time_machine.move_to(timezone.now() + sender.LEASE.duration)
    send_due()
    sender._store(*claim, messages.Result("It woke up."))
    assert list(Delivery.objects.values_list("state", "tries", "webhook__failures")) == [("delivered", 2, 0)]


def test_events_wait_during_a_pause_and_old_ones_are_pruned(receiver):
    server = receiver()
    actions.change_webhook(server.webhook, is_paused=True)
    old, recent = queue(server, 2)
    Delivery.objects.filter(pk=old.pk).update(queued_at=timezone.now() - timedelta(days=31))
    send_due()
    sender.prune()
    assert not server.log
    actions.change_webhook(server.webhook, is_paused=False)
    send_due()
    assert [request.headers["webhook-id"] for request in server.log] == [recent.message_id]
