"""One message: its body, its signature and its way to the receiver. Nothing here touches the database."""

import json
from contextlib import closing
from typing import Any, NamedTuple

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from standardwebhooks import Webhook as Signer

from core.jobs import stopping
from core.sealing import unseal
from crawler import VERSION, guard
from crawler.fetcher import Fetcher
from crawler.statuses import FetchError, Status
from crawler.urls import host_of
from webhooks.actions import SEALING
from webhooks.models import Delivery, EventType, Webhook

ANSWER_SECONDS = 15

# For each event: the id that its links take, its route in the API, and its page.
_LINKS = {
    EventType.CAPTURE_FINISHED: ("capture", "api:capture-detail", "acquisition:capture"),
    EventType.CAPTURE_FAILED: ("capture", "api:capture-detail", "acquisition:capture"),
    EventType.FINDINGS_RAISED: ("capture", "api:check-detail", "qa:review"),
    EventType.ANSWER_RECORDED: ("site", "api:permission-detail", "site"),
    EventType.RECORD_PUBLISHED: ("record", "api:record-detail", "catalog:record"),
    EventType.RECORD_WITHDRAWN: ("record", "api:record-detail", "catalog:record"),
}


class Result(NamedTuple):
    problem: str = ""  # empty if it was delivered
    status: int | None = None


def links_of(delivery: Delivery) -> dict[str, str]:
    if delivery.event == EventType.TEST:
        return {}
    key, api, page = _LINKS[EventType(delivery.event)]
    routes = {"api_url": api, "page_url": page}
    return {name: settings.APP_URL + reverse(route, args=[delivery.data[key]]) for name, route in routes.items()}


def payload_of(delivery: Delivery) -> dict[str, Any]:
    timestamp = delivery.happened_at.isoformat().replace("+00:00", "Z")
    return {"type": delivery.event, "timestamp": timestamp, "data": delivery.data | links_of(delivery)}


def post(webhook: Webhook, delivery: Delivery) -> Result:
    """Send the message once. Raises Cancelled when the worker stops, and lets a shortage through."""
    try:
        signer = Signer(unseal(SEALING, webhook.sealed_secret))
    except InvalidToken:
        return Result(_("The secret cannot be read, since GLEANERY_SECRET_KEY has changed. Make a new secret."))
    if not webhook.url:
        return Result(_("The address cannot be read, since GLEANERY_SECRET_KEY has changed. Enter it again."))
    body = json.dumps(payload_of(delivery))
    now = timezone.now()
    headers = {
        "Content-Type": "application/json",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(delivery.message_id, now, body),
    }
    fetcher = Fetcher(settings.NETWORK_GUARD.for_servers(), f"Gleanery/{VERSION}", cancel=stopping, needs_trust=True)
    try:
        with closing(fetcher):
            exchange = fetcher.fetch(
                webhook.url, method="POST", headers=headers, body=body.encode(), max_bytes=0, max_seconds=ANSWER_SECONDS
            )
    except FetchError as error:
        return Result(_explain(error, host_of(webhook.url)))
    exchange.body.close()
    return Result(_problem_of(exchange.status), exchange.status)


def _problem_of(status: int) -> str:
    if status // 100 == 2:
        return ""
    if status // 100 == 3:
        return _("The receiver answered %d, a redirect, which is not followed. Enter its final address.") % status
    return _("The receiver answered %d.") % status


def _explain(error: FetchError, host: str) -> str:
    """Say what went wrong. The fetcher's own words are mostly about capturing a site."""
    texts = {
        "private-address": _(
            "%(host)s has a private address. If the receiver is on your own network, add its address to %(allow)s, "
            "and to GLEANERY_NO_PROXY if you use a proxy. Then restart Gleanery."
        ),
        "untrusted-host": _(
            "The certificate of %(host)s is not trusted. If your institution issued it, name the authority's "
            "certificate in GLEANERY_CA_FILE."
        ),
        Status.DNS_FAILED: _("The name %(host)s could not be looked up."),
        Status.CONNECT_FAILED: _("%(host)s could not be reached."),
        Status.CONNECTION_LOST: _("%(host)s broke off the connection, or did not answer as a web server."),
        Status.TIMEOUT: _("%(host)s did not answer within %(seconds)d seconds."),
    }
    text = texts.get(error.rule) or texts.get(error.status)
    return text % {"host": host, "allow": guard.SERVERS_VARIABLE, "seconds": ANSWER_SECONDS} if text else str(error)
