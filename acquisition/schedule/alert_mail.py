"""Mailing alerts, from a thread in the scheduler and in each worker.

It needs only the database and the mail server, so whichever process is left can report those that have stopped.
"""

import secrets
import threading
import time
from collections import defaultdict
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.db import connection
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Alert
from acquisition.schedule.alerts import recipients, review_alerts
from acquisition.worker.presence import surviving_faults
from core.mail import send_to_each

EVERY_SECONDS = 10
TRY_AGAIN_AFTER = timedelta(minutes=10)
GIVE_UP_AFTER = timedelta(days=2)
MAX_ALERTS_PER_MAIL = 500


@cache
def start_watching() -> None:
    threading.Thread(target=_loop, name="watch", daemon=True).start()


def watch() -> None:
    review_alerts()
    mail_alerts()


def mail_alerts() -> None:
    """Send each person one mail with all their new alerts. An address that fails is retried on its own."""
    now = timezone.now()
    claim = secrets.token_hex(16)
    due = Alert.objects.filter(mail_at__lte=now)
    ids = list(due.order_by("pk").values_list("pk", flat=True)[:MAX_ALERTS_PER_MAIL])
    if not ids:
        return
    due.filter(pk__in=ids).update(mail_at=now + TRY_AGAIN_AFTER, mailer=claim)
    alerts = list(Alert.objects.filter(pk__in=ids, mailer=claim).select_related("collection").order_by("pk"))
    addresses = {each: {user.email for user in recipients(each)} for each in {alert.collection for alert in alerts}}
    by_address = defaultdict(list)
    for alert in alerts:
        for address in addresses[alert.collection].difference(alert.told):
            by_address[address].append(alert)
    for address, unsent in by_address.items():
        subject = "; ".join(dict.fromkeys(str(alert.get_kind_display()) for alert in unsent))
        if send_to_each([address], subject, "\n\n".join(map(_paragraph, unsent))):
            for alert in unsent:
                alert.told.append(address)
                alert.save(update_fields=["told"])
    done = [a.pk for a in alerts if addresses[a.collection] <= set(a.told) or now - a.raised_at > GIVE_UP_AFTER]
    Alert.objects.filter(pk__in=done).update(mail_at=None)


def _paragraph(alert: Alert) -> str:
    page = reverse("staff_home")
    if alert.site_id:
        page = reverse("site", args=[alert.site_id])
    elif alert.collection:
        page = reverse("acquisition:schedule", args=[alert.collection.slug])
    when = timezone.localtime(alert.raised_at).strftime("%Y-%m-%d %H:%M %Z")
    return f"{alert.collection or _('The whole archive')}, {when}\n{alert.text}\n{settings.APP_URL}{page}"


def _loop() -> None:
    while True:
        time.sleep(EVERY_SECONDS)
        with surviving_faults():
            watch()
        connection.close()
