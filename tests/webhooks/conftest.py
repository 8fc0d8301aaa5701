import pytest

from tests.testweb.wire import Reply
from webhooks.actions import add_webhook
from webhooks.models import SUBSCRIBABLE, Webhook


@pytest.fixture
def receiver(db, web):
    """`receiver(reply)` is a server with a `webhook` for every event, and its `secret`."""

    def start(reply=None, events=tuple(dict(SUBSCRIBABLE)), collection=None, **options):
        server = web({"/hook": reply or Reply(b"Thank you")}, **options)
        name = f"Receiver {Webhook.objects.count() + 1}"
        server.webhook, server.secret = add_webhook(name, server.url("/hook"), events, collection)
        return server

    return start
