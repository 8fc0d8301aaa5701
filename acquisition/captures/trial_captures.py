"""Test captures: small, never public, and made to show what a profile would take and leave."""

import shutil
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Capture, build_capture
from acquisition.models.captures import FIRST_PRIORITY
from acquisition.schedule.holds import Holds
from collection.models import Site
from collection.profiles import Profile
from collection.profiles.crawl_settings import SettingsMaker, with_capture_details
from collection.sites.states import lock
from collection.timeline import Actor, note
from core.jobs import enqueue_on_commit
from crawler.explain import explain
from crawler.scope import would_capture
from crawler.settings import Settings
from crawler.urls import BadUrlError, on_site, parse_seed

MAX_URLS = 50
MAX_BYTES = 50 * 1024 * 1024
MAX_SECONDS = 600
UNDECIDED_FOR = timedelta(days=30)


class Verdict(NamedTuple):
    url: str
    in_scope: bool
    rule: str
    reason: str
    as_requisite: bool  # whether it would be taken if a page needed it in order to display


@transaction.atomic
def start_test(site: Site, actor: Actor, profile: Profile | None = None) -> Capture:
    """Start a test with `profile`, or else the site's own. If a test of the site is under way, return that one."""
    lock(site)  # a double click must not test twice
    if hold := Holds(by_hand=True).among([site.pk]).get(site.pk):
        raise ValidationError(str(hold))
    if under_way := site.captures.filter(is_test=True, state__in=Capture.UNDER_WAY).first():
        return under_way
    full = _settings_of(site, profile)
    small = replace(
        full,
        max_urls=min(full.max_urls, MAX_URLS),
        max_bytes=min(full.max_bytes or MAX_BYTES, MAX_BYTES),
        max_seconds=min(full.max_seconds, MAX_SECONDS),
    )
    capture = build_capture(site, small, actor, priority=FIRST_PRIORITY, is_test=True)
    capture.save()
    note([site.pk], actor, "test-requested", _("Test capture requested"))
    enqueue_on_commit("acquisition.tasks.wake_dispatcher")
    return capture


@transaction.atomic
def keep_test(capture: Capture, actor: Actor) -> None:
    """Keep a test capture for staff to look at later. It stays a test."""
    _require_ended_test(capture)
    capture.is_kept = True
    if Capture.objects.filter(pk=capture.pk, is_kept=False).update(is_kept=True):
        note([capture.site_id], actor, "test-kept", _("Test capture kept"))


@transaction.atomic
def discard_test(capture: Capture, actor: Actor) -> None:
    """Delete it with its files. No revisit record ever refers to a test."""
    _require_ended_test(capture)
    folder = capture.folder.parent
    capture.resources.all().delete()
    capture.files.all().delete()
    if Capture.objects.filter(pk=capture.pk).delete()[0]:
        note([capture.site_id], actor, "test-discarded", _("Test capture discarded"))
    transaction.on_commit(lambda: shutil.rmtree(folder, ignore_errors=True))


def discard_forgotten_tests() -> None:
    forgotten = Capture.objects.filter(is_test=True, is_kept=False, finished_at__lt=timezone.now() - UNDECIDED_FOR)
    for capture in forgotten.exclude(state__in=Capture.UNDER_WAY):
        discard_test(capture, None)


def check_scope(site: Site, typed: str) -> Verdict:
    """Return whether the site's profile would take a URL that its front page linked to. No server is contacted."""
    settings = _settings_of(site, None)
    try:
        url = parse_seed(on_site(typed, site.url))
    except BadUrlError as error:
        raise ValidationError({"url": str(error)}) from None
    linked, embedded = would_capture(settings, url), would_capture(settings, url, requisite=True)
    return Verdict(url, linked.accepted, linked.rule, explain(linked.rule), embedded.accepted)


def _settings_of(site: Site, profile: Profile | None) -> Settings:
    settings = SettingsMaker().settings_for(with_capture_details(Site.objects.filter(pk=site.pk)).get(), profile)
    if not settings.seeds:
        raise ValidationError(_("The site has no current seed. Add one first."))
    return settings


def _require_ended_test(capture: Capture) -> None:
    if not capture.is_test:
        raise ValidationError(_("Only a test capture can be kept or discarded."))
    if capture.is_under_way:
        raise ValidationError(_("The test is still under way. Wait for it to end, or stop it."))
