"""Mail to the administrators: once for each damaged copy, and once for a store that keeps failing."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.external.files import locate
from core.locks import alone
from core.mail import send_to_each
from core.web.pieces import moment
from preservation.models import Copy, FileEvent, Store
from preservation.stores.registry import StoreRegistry

REPORT_AFTER = timedelta(minutes=10)  # a store that is back by then was only restarting
MAX_NAMED = 50


def report(stores: StoreRegistry) -> None:
    """Mail the news. What the mail server does not take is sent by a later round."""
    with alone("reporting") as is_ours:
        if is_ours:
            _report_damage(stores)
            _report_stores(stores)


def repair_status(stores: StoreRegistry, name: str, address: str) -> str:
    """Return a sentence on what became of a copy that was found bad."""
    copies = Copy.objects.filter(file__name=name, store__in=stores.readable)
    states = dict(copies.values_list("store__address", "state"))
    if states.get(address) not in Copy.BAD:
        return _("It has been restored from a good copy.")
    if Store(address=address).is_external and (extent := locate(name)):
        text = _("Gleanery never writes there: put the file %(place)s/%(path)s back as it was, and have it checked.")
        return text % extent._asdict()
    if Copy.State.GOOD in states.values():
        return _("Another store has a good copy, from which it will be restored.")
    return _("No store has a good copy: put the file back from a backup.")


def _report_damage(stores: StoreRegistry) -> None:
    news = FileEvent.objects.filter(is_news=True).order_by("pk")
    if not (last := news.last()):
        return
    news = news.filter(pk__lte=last.pk)
    count = news.count()
    lines = [
        f"{event.name} ({Store(address=event.store)})\n{event.detail} {repair_status(stores, event.name, event.store)}"
        for event in news[:MAX_NAMED]
    ]
    if count > MAX_NAMED:
        lines.append(_("And %s more.") % f"{count - MAX_NAMED:,}")
    subject = ngettext(
        "%s stored file was found damaged or missing", "%s stored files were found damaged or missing", count
    )
    if _send(subject % f"{count:,}", lines):
        news.update(is_news=False)


def _report_stores(stores: StoreRegistry) -> None:
    failing = Store.objects.filter(pk__in=[store.pk for store in stores.problems], is_reported=False)
    for store in failing.filter(failing_since__lt=timezone.now() - REPORT_AFTER):
        since = _("This began on %s. Gleanery tries again each minute, and catches up by itself.")
        if _send(_("A store cannot be used"), [f"{store}\n{store.problem}", since % moment(store.failing_since)]):
            failing.filter(pk=store.pk).update(is_reported=True)


def _send(subject: str, paragraphs: list[str]) -> bool:
    addresses = User.objects.filter(is_superuser=True, is_active=True).values_list("email", flat=True)
    text = "\n\n".join([*paragraphs, settings.APP_URL + reverse("preservation:storage")])
    return send_to_each(addresses, subject, f"{text}\n")
