"""Capturing again, in one step, every site that was last captured without a browser."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.captures.on_demand import capture_now, why_not_captured
from acquisition.models import Capture
from acquisition.worker.presence import CRAWL, browser_problems, live_workers
from collection.models import Collection, Site
from collection.permissions import Ability, collections_for
from collection.timeline import Actor
from core.batches import batches
from crawler.browser.chromium import absence
from qa.models import Check, Finding, Severity
from qa.models.checks import WITH_BROWSER
from qa.review import queue
from qa.review.policies import locked_policies


def why_no_browser() -> str:
    """Return why captures would have no browser, and what to do, or "". The crawl workers may be on other machines."""
    if live_workers().filter(queue=CRAWL).exists():
        return " ".join(browser_problems())
    return absence()


def require_browser() -> None:
    if missing := why_no_browser():
        raise ValidationError(_("%s Ask your administrator to do that, and then try again.") % missing)


def made_without_browser(checks: QuerySet[Check]) -> QuerySet[Check]:
    """Return the checks of captures that lacked a browser, and that no later capture has replaced or is replacing."""
    standing = Capture.objects.filter(state__in=(*Capture.UNDER_WAY, Capture.State.FINISHED), is_test=False)
    standing = standing.filter(is_single_page=False)  # an article neither calls for nor replaces a whole capture
    own = standing.filter(site=OuterRef("pk")).exclude(state=Capture.State.FINISHED, attempt=0)  # not imported
    sites = Site.objects.filter(state=Site.State.APPROVED, collection__closed_at=None)
    latest = sites.annotate(latest=Subquery(own.order_by("-pk").values("pk")[:1])).values("latest")
    lacked = Finding.objects.filter(capture=OuterRef("pk"), remedy=WITH_BROWSER)
    return checks.filter(Exists(lacked), pk__in=latest)


@transaction.atomic
def recapture_all(actor: Actor) -> str:
    """Capture these sites again, in every collection where the actor may."""
    require_browser()
    collections = collections_for(actor, Ability.CAPTURE) if actor else Collection.objects.all()
    found = made_without_browser(Check.objects.filter(site__collection__in=collections))
    collection_of = dict(found.values_list("site", "site__collection"))
    if not collection_of:
        raise ValidationError(_("No site is left that was last captured without a browser."))
    policies = locked_policies(collection_of.values())
    count = 0
    refusal = ""
    for batch in batches(collection_of):
        sites = Site.objects.filter(pk__in=batch)
        begun = list(Capture.objects.filter(pk__in=capture_now(sites, actor)).values_list("site", flat=True))
        _leave_queue(begun)
        queue.regroup(begun, policies)
        count += len(begun)
        if len(begun) < len(batch):
            refusal = refusal or why_not_captured(sites)
    text = ngettext("%s site is being captured again.", "%s sites are being captured again.", count) % f"{count:,}"
    return f"{text} {_('The others cannot be captured.')} {refusal}" if refusal else text


def _leave_queue(site_ids: list[int]) -> None:
    """Take out the captures that were queued only for lack of a browser. The new ones have checks of their own."""
    serious = Finding.objects.filter(capture=OuterRef("pk"), severity=Severity.SERIOUS, accepted=False)
    queued = Check.objects.filter(site__in=site_ids, reason=Check.Reason.FINDING, case__isnull=False)
    queued = queued.filter(Exists(serious), ~Exists(serious.exclude(remedy=WITH_BROWSER)), site__high_priority=False)
    queued.update(case=None, queued_at=None)
