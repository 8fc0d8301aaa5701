"""Asking for a patch: a crawl worker fetches URLs that a capture lacks, and they become part of it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Capture, Patch
from acquisition.schedule.holds import Holds
from acquisition.worker.capture_thread import latest_folder
from collection.models import Site
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.sites.states import lock
from collection.timeline import Actor, note
from core.jobs import enqueue_on_commit
from core.web.pieces import moment
from crawler.patching import Wanted
from crawler.settings import Settings

MAX_WANTED = 5000
MAX_URLS = 4 * MAX_WANTED  # with the files that the wanted URLs embed
MAX_SECONDS = 12 * 3600


@transaction.atomic
def request_patch(capture: Capture, wanted: Iterable[Wanted], actor: Actor) -> Patch:
    """Request a patch. It uses the site's current exclusions, engine and robots.txt setting, and follows no links."""
    lock(capture.site)  # a double click must not patch twice
    capture.refresh_from_db(fields=["state"])
    if problem := why_not_patched(capture):
        raise ValidationError(problem)
    if hold := Holds(by_hand=True).everywhere([capture.site_id]).get(capture.site_id):
        raise ValidationError(str(hold))
    distinct = list({each.url: each for each in wanted}.values())
    if not 0 < len(distinct) <= MAX_WANTED:
        raise ValidationError(_("A patch fetches from 1 to %s URLs.") % f"{MAX_WANTED:,}")
    patch = capture.patches.create(wanted=distinct, crawl_settings=_settings(capture).to_json(), requested_by=actor)
    text = ngettext(
        "Patch requested for the capture of %(date)s: %(count)d URL",
        "Patch requested for the capture of %(date)s: %(count)d URLs",
        len(distinct),
    )
    note([capture.site_id], actor, "patch-requested", text % {"date": moment(capture.at), "count": len(distinct)})
    enqueue_on_commit("acquisition.tasks.wake_dispatcher")
    return patch


def why_not_patched(capture: Capture) -> str:
    if capture.state != Capture.State.FINISHED or capture.is_test:
        return _("Only a finished capture can be patched, and not a test.")
    if capture.is_imported:
        return _("An imported capture stays as it was received. Capture the site instead.")
    if capture.patches.filter(state__in=Patch.UNDER_WAY).exists():
        return _("A patch of this capture is under way. Wait for it to end.")
    return ""


def folders_of(capture: Capture) -> list[Path]:
    """Return the folders with a capture's logs and lists of links: its own, then those of its patches."""
    own = latest_folder(capture.pk, capture.attempt)
    patches = [patch.folder for patch in capture.patches.all() if patch.state == Patch.State.FINISHED]
    return [own, *patches] if own else patches


def present_settings(capture: Capture) -> Settings:
    """Return the site's settings as they are today, with the capture's own pause unless they name one."""
    present = SettingsMaker().settings_for(with_capture_details(Site.objects.filter(pk=capture.site_id)).get())
    return replace(present, delay=capture.crawl_settings.get("delay")) if present.delay is None else present


def _settings(capture: Capture) -> Settings:
    present = present_settings(capture)
    return Settings(
        present.seeds,
        scope="page",
        max_hops=0,
        rules=present.rules,
        robots=present.robots,
        robots_reason=present.robots_reason,
        learn_traps=False,
        engine=present.engine,
        max_urls=MAX_URLS,
        max_seconds=MAX_SECONDS,
        max_bytes=present.max_bytes,
        delay=present.delay,
        user_agent=present.user_agent,
    )
