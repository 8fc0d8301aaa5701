"""What is announced, by each way in."""

import json
from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from standardwebhooks import Webhook as Verifier

from access.policy import launches, permissions
from acquisition.models import Capture
from acquisition.signals import captures_finished
from catalog.models import Record
from catalog.records import publication
from collection.lifecycle import create_collection
from notification.responses import answers, blankets
from qa.checks.findings import set_late_finding
from qa.checks.runner import ask_for_checks, check_waiting
from qa.models import Code, Severity
from qa.rules.base import Seen
from tests.preservation.test_closures import installation, lose_the_disk_and_restore, site  # noqa: F401
from tests.qa import steps
from tests.support import make
from tests.support.warcs import imported, response, warc
from tests.testweb.wire import Reply
from webhooks import actions
from webhooks.models import Delivery, Webhook
from webhooks.sender import send_due
from webhooks.todo import webhook_todo_items


def heard(server):
    """The verified messages since the last call."""
    send_due()
    events = [Verifier(server.secret).verify(request.body, request.headers) for request in server.log]
    server.log.clear()
    return events


def types(server):
    return [event["type"] for event in heard(server)]


@pytest.mark.both_databases
def test_a_sites_whole_way_is_told_in_ids_and_links_that_work(collection, cast, receiver, web):
    server = receiver()
    penny = make.approved_site(collection, web({"/": Reply(b"<title>Penny</title><img src=gone.png>")}).url(), "Penny")
    capture = steps.checked(penny)
    answers.decide([penny.pk], "granted", "call", None, comment="Ring Penny on 555 0100", source="Penny")
    publication.publish_collection(collection, None)

    events = heard(server)
    assert [event["type"] for event in events] == [
        *("capture.finished", "findings.raised", "answer.recorded", "record.published")
    ]
    finished, found, answered, published = (event["data"] for event in events)
    assert (finished["capture"], finished["state"], answered["answer"]) == (capture.pk, "finished", "granted")
    assert {each["code"] for each in found["findings"]} == set(steps.findings(capture))
    assert published["record"] == Record.objects.get().pk
    for data in (finished, found, answered, published):
        assert (data["collection"], data["site"]) == ("vote", penny.pk)
        assert cast.api("curator").get(urlsplit(data["api_url"]).path).status_code == 200
        assert cast.client("curator").get(urlsplit(data["page_url"]).path).status_code == 200
    assert "Penny" not in json.dumps(events) and penny.url not in json.dumps(events)


def test_a_failed_capture_is_told_and_a_test_capture_is_not(collection, receiver, web):
    server = receiver(events=["capture.finished", "capture.failed"])
    failed = make.capture(make.approved_site(collection, web({}).url()))
    assert [(event["type"], event["data"]["state"]) for event in heard(server)] == [("capture.failed", "failed")]
    Capture.objects.update(is_test=True)
    failed.refresh_from_db()
    captures_finished.send(Capture, captures=[failed])
    assert not heard(server)


def test_an_import_tells_of_each_capture(collection, receiver):
    server = receiver(events=["capture.finished"])
    imported(collection, warc(response("http://one.example/"), response("http://two.example/")))
    captures = sorted(Capture.objects.values_list("pk", flat=True))
    assert len(captures) == 2 and sorted(event["data"]["capture"] for event in heard(server)) == captures


def test_a_finding_is_told_again_only_if_it_gets_graver(collection, receiver):
    capture = steps.stored(make.approved_site(collection))
    server = receiver(events=["findings.raised"])
    ask_for_checks([capture])
    check_waiting()
    assert types(server) == ["findings.raised"]
    ask_for_checks([capture])
    check_waiting()
    for severity in (Severity.WARNING, Severity.WARNING, Severity.SERIOUS):
        set_late_finding(capture, Code.REPLAY_DIFFERS, Seen(severity, "It differs.", [], "refer"))
    assert [event["data"]["findings"] for event in heard(server)] == [
        [{"code": "replay-differs", "severity": severity}] for severity in ("warning", "serious")
    ]


def test_a_record_is_told_of_once_the_public_can_see_it(collection, receiver):
    make.approved_site(collection)
    server = receiver()
    publication.publish(collection, Record.objects.all(), None, launching=False)
    assert not heard(server)
    for step, event in [(launches.launch, "published"), (launches.undo_launch, "withdrawn")] * 2:
        step(collection, None)
        assert types(server) == [f"record.{event}"]
    launches.launch(collection, None)
    publication.withdraw(Record.objects.all(), None)
    assert types(server) == ["record.published", "record.withdrawn"]


def test_a_webhook_hears_only_its_own_events_and_collection(collection, receiver):
    make.approved_site(collection)
    own = receiver(collection=collection)
    others = [receiver(collection=create_collection("other")), receiver(events=["record.published"])]
    blankets.add_blanket(collection, None, domain="site.example", answer="granted", source="A licence")
    blankets.withdraw(collection.blankets.all(), None)
    assert [event["data"]["answer"] for event in heard(own)] == ["granted", None]
    assert not any(map(heard, others))


def test_an_action_that_is_undone_tells_nothing(collection, receiver):
    server = receiver()
    with transaction.atomic():
        permissions.record_answer([make.approved_site(collection).pk], "refused", None)
        assert Delivery.objects.exists()
        transaction.set_rollback(True)
    assert not heard(server)


@pytest.mark.both_databases
def test_queries_do_not_grow_with_the_number_of_events(collection, receiver):
    ids = [make.approved_site(collection, f"http://site-{n}.example/").pk for n in range(12)]

    def queries(site_ids, answer):
        with CaptureQueriesContext(connection) as made:
            permissions.answers_recorded.send(None, site_ids=site_ids, answer=answer)
        return len(made)

    assert queries(ids, "granted") == 1
    receiver()
    receiver()
    assert queries(ids[:1], "refused") == queries(ids, "refused") <= queries(ids * 100, "refused") <= 6
    assert Delivery.objects.values("message_id").distinct().count() == 2 * (1 + 12 + 1200)


@pytest.mark.sqlite_only
def test_a_restore_sends_no_old_event(site, installation, web):  # noqa: F811
    server = web({"/": Reply()})
    _webhook, server.secret = actions.add_webhook("Catalogue", server.url(), ["answer.recorded"])
    permissions.record_answer([site.pk], "granted", None)
    installation.back_up()
    permissions.record_answer([site.pk], "refused", None)
    assert len(heard(server)) == 2
    assert "Closed again" in lose_the_disk_and_restore(installation)
    assert not heard(server)
    assert list(Delivery.objects.values_list("state", flat=True)) == ["held", "held"]
    permissions.record_answer([site.pk], "granted", None)
    assert not heard(server) and "is paused" in next(webhook_todo_items()).text
    actions.change_webhook(Webhook.objects.get(), is_paused=False)
    assert types(server) == ["answer.recorded"]
