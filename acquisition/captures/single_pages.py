"""Capturing one page under a site, whatever the site's own scope is."""

from dataclasses import replace

from django.core.exceptions import ValidationError
from django.db import transaction

from acquisition.models import Capture, build_capture
from acquisition.schedule.holds import Holds
from acquisition.schedule.requests import lock_sites
from collection.models import Site
from collection.profiles.crawl_settings import SettingsMaker, profile_of, with_capture_details
from collection.timeline import Actor
from core.jobs import enqueue_on_commit

PRIORITY = 5  # someone is watching, and it is soon done


@transaction.atomic
def capture_page(site: Site, url: str, actor: Actor, *, is_unlisted: bool) -> int:
    """Request a capture of the page and return its id, or raise ValidationError with the reason.

    The site's exclusions, delay and robots.txt policy apply. A request for the page that has not begun serves again.
    An unlisted capture does not open with its site: it waits for a curator.
    """
    lock_sites([site.pk])
    if hold := Holds(by_hand=True, inactive_too=True).among([site.pk]).get(site.pk):
        raise ValidationError(str(hold))
    maker = SettingsMaker()
    of_listing = [*maker.own_list(site.collection_id), *profile_of(site).rules] if site.listing_of_id else []
    site = site.home  # a listing's captures are kept there
    own = maker.settings_for(with_capture_details(Site.objects.filter(pk=site.pk)).get(), more_rules=of_listing)
    frozen = replace(
        own,
        seeds=[url],
        routed_seeds=[],
        scope="page",
        scope_prefixes=[],
        linked_pages=False,
        rules=[rule for rule in own.rules if rule["action"] == "exclude"],
        steps=[step for step in own.steps if step["pages"]],  # the others are meant for the site's seeds
    )
    capture = build_capture(site, frozen, actor, priority=PRIORITY)
    waiting = site.captures.filter(state=Capture.State.WAITING, attempt=0, is_single_page=True)
    if same := waiting.filter(crawl_settings=capture.crawl_settings, staff_only=is_unlisted).first():
        return same.pk
    capture.is_single_page = True
    capture.staff_only = is_unlisted
    capture.save()
    enqueue_on_commit("acquisition.tasks.wake_dispatcher")
    return capture.pk
