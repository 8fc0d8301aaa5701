"""Switching Repair on and off. Only the application's own pages do so, which archived scripts cannot reach."""

import secrets
from dataclasses import replace
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.agents.limits import refused_among
from acquisition.models import Capture, Patch, Repair
from acquisition.models.browsing_repairs import MAX_DURATION
from acquisition.patches.orders import present_settings, why_not_patched
from acquisition.schedule.holds import Holds
from collection.sites.states import lock
from collection.timeline import Actor, note
from core.jobs import enqueue_on_commit
from core.web.pieces import moment, person
from crawler.settings import Settings

UNATTENDED = timedelta(minutes=5)  # a browser wakes a hidden tab only once a minute
MAX_URLS = 5000
MAX_BYTES = 5_000_000_000
MAX_HOPS = 3
STALL_SECONDS = 10  # the reviewer's other requests wait meanwhile


@transaction.atomic
def switch_on(capture: Capture, user: User) -> Repair:
    lock(capture.site)  # a double click must not begin two
    capture.refresh_from_db(fields=["state"])
    if problem := why_not_repaired(capture):
        raise ValidationError(problem)
    patch = capture.patches.create(wanted=[], crawl_settings=settings_for(capture).to_json(), requested_by=user)
    key = f"0{secrets.randbelow(10**15):015d}"  # no capture's id begins with 0
    repair = Repair.objects.create(patch=patch, key=key, on_until=timezone.now() + UNATTENDED)
    note([capture.site_id], user, "repair-on", _("Repair switched on for the capture of %s") % moment(capture.at))
    enqueue_on_commit("acquisition.tasks.wake_dispatcher")
    return repair


def why_not_repaired(capture: Capture) -> str:
    if other := Repair.objects.on().filter(patch__capture=capture).first():
        return _("%s has Repair switched on for this capture.") % person(other.patch.requested_by)
    return why_not_patched(capture) or hold_on(capture)


def hold_on(capture: Capture) -> str:
    """Return why the site must not be asked for anything, if so."""
    if refused_among([capture.site_id]):
        return _("The site's owner has refused, so nothing is added to its captures.")
    return str(Holds(by_hand=True).everywhere([capture.site_id]).get(capture.site_id, ""))


def settings_for(capture: Capture) -> Settings:
    """Return the site's present settings, within a repair's limits."""
    present = present_settings(capture)
    return replace(
        present,
        engine="plain",  # the reviewer's browser runs the scripts
        max_hops=min(present.max_hops, MAX_HOPS),
        max_urls=min(present.max_urls, MAX_URLS),
        max_bytes=min(present.max_bytes or MAX_BYTES, MAX_BYTES),
        max_seconds=(MAX_DURATION + UNATTENDED).total_seconds(),
        max_tries=1,
        stall_seconds=STALL_SECONDS,
    )


def is_due_for_renewal(repair: Repair) -> bool:
    return repair.on_until is not None and repair.on_until < timezone.now() + UNATTENDED - timedelta(seconds=20)


def keep_on(repair: Repair) -> None:
    """Keep Repair on for a few more minutes. Once it is off, it stays off."""
    Repair.objects.on().filter(pk=repair.pk).update(on_until=min(timezone.now() + UNATTENDED, repair.ends_at))


def switch_off(repairs: QuerySet[Repair], why: str) -> None:
    """Take no more requests. What was fetched joins the capture when the patch ends."""
    chosen = list(repairs.exclude(on_until=None).values_list("pk", flat=True))
    if chosen:
        Repair.objects.filter(pk__in=chosen).exclude(on_until=None).update(on_until=None, why_off=why)


def switch_off_by(repair: Repair, actor: Actor) -> None:
    why = "" if actor == repair.patch.requested_by else _("%s switched it off.") % person(actor)
    switch_off(Repair.objects.filter(pk=repair.pk), why)


@transaction.atomic
def discard(repair: Repair, actor: Actor) -> None:
    """Switch Repair off, and keep nothing of what it has fetched."""
    patch = Patch.objects.select_for_update().get(pk=repair.pk)
    if not patch.is_under_way:
        raise ValidationError(_("This repair has already ended."))
    why = _("%s discarded the repair, so nothing was added.") % person(actor)
    Repair.objects.filter(pk=repair.pk).update(on_until=None, why_off=why, is_discarded=True)


def new_ticket(repair: Repair) -> str:
    ticket = secrets.token_urlsafe()
    Repair.objects.filter(pk=repair.pk).update(ticket=ticket)
    return ticket


def redeem(ticket: str) -> str:
    """Use a ticket up, and return the secret by which its browser is known from now on, or nothing."""
    secret = secrets.token_urlsafe()
    return secret if ticket and Repair.objects.filter(ticket=ticket).update(ticket="", browser=secret) else ""
