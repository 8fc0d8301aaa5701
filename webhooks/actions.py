"""What an administrator does with webhooks, from a page or through the API."""

import secrets
from base64 import b64encode
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from collection.models import Collection
from core.jobs import enqueue_on_commit
from core.sealing import seal
from core.text import one_line
from crawler.urls import resolve
from webhooks.models import MAX_URL, SUBSCRIBABLE, Delivery, EventType, Webhook

MAX_WEBHOOKS = 50
KEPT = timedelta(days=30)
SEALING = "webhook secret"
SEND_JOB = "webhooks.tasks.send_webhooks"


@transaction.atomic
def add_webhook(name: str, url: str, events: list[str], collection: Collection | None = None) -> tuple[Webhook, str]:
    """Return the new webhook and its secret, which is never shown again."""
    if Webhook.objects.count() >= MAX_WEBHOOKS:
        raise ValidationError(_("An archive can have %d webhooks. Delete one first.") % MAX_WEBHOOKS)
    secret = _new_secret()
    webhook = Webhook(name=name, url=url, events=events, collection=collection, sealed_secret=seal(SEALING, secret))
    _clean(webhook)
    webhook.save()
    return webhook, secret


@transaction.atomic
def change_webhook(webhook: Webhook, **changes: Any) -> None:
    """Change any of `name`, `url`, `events`, `collection` and `is_paused`. What is waiting is then tried at once."""
    for name, value in changes.items():
        setattr(webhook, name, value)
    _clean(webhook)
    webhook.save(update_fields=list(changes))
    _retry_now(webhook)


@transaction.atomic
def renew_secret(webhook: Webhook) -> str:
    secret = _new_secret()
    webhook.sealed_secret = seal(SEALING, secret)
    webhook.save(update_fields=["sealed_secret"])
    _retry_now(webhook)
    return secret


@transaction.atomic
def delete_webhook(webhook: Webhook) -> None:
    Webhook.objects.filter(pk=webhook.pk).update(rests_until=None)  # locked before its deliveries, as by the sender
    webhook.delete()


@transaction.atomic
def send_test(webhook: Webhook) -> Delivery:
    _wake(webhook)
    return webhook.deliveries.create(event=EventType.TEST, goes_first=True)


@transaction.atomic
def send_again(webhook: Webhook, deliveries: QuerySet[Delivery]) -> int:
    """Give these deliveries a fresh series of tries, under the same ids. Return how many there are."""
    _wake(webhook)
    now = timezone.now()
    chosen = webhook.deliveries.filter(pk__in=deliveries.order_by().values("pk"))
    return chosen.update(state=Delivery.State.WAITING, queued_at=now, due_at=now, goes_first=True, tries=0)


def _new_secret() -> str:
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()


def _clean(webhook: Webhook) -> None:
    webhook.name = one_line(webhook.name)
    if not webhook.name:
        raise ValidationError({"name": _("Give it a name.")})
    if Webhook.objects.filter(name=webhook.name).exclude(pk=webhook.pk).exists():
        raise ValidationError({"name": _("A webhook has this name already. Choose another.")})
    webhook.events = [event for event, _label in SUBSCRIBABLE if event in webhook.events]
    if not webhook.events:
        raise ValidationError({"events": _("Choose at least one event.")})
    webhook.url = _clean_url(webhook.url)


def _clean_url(typed: str) -> str:
    url = resolve(typed, typed)
    try:
        has_login = "@" in urlsplit(typed).netloc
    except ValueError:
        has_login = True
    if not url or len(url) > MAX_URL:
        raise ValidationError({"url": _("Enter a whole address, such as https://catalogue.example.org/hooks.")})
    if has_login:
        raise ValidationError({"url": _("Leave out the name and password. The signature shows who sent a message.")})
    return url


def _retry_now(webhook: Webhook) -> None:
    now = timezone.now()
    Webhook.objects.filter(pk=webhook.pk).update(rests_until=None)
    webhook.deliveries.filter(state=Delivery.State.WAITING, due_at__gt=now).update(due_at=now)
    enqueue_on_commit(SEND_JOB)


def _wake(webhook: Webhook) -> None:
    if not Webhook.objects.active().filter(pk=webhook.pk).update(rests_until=None):
        raise ValidationError(_("This webhook is paused. Resume it first."))
    enqueue_on_commit(SEND_JOB)
