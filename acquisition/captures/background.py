"""Asking for more captures than one request should."""

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.captures.on_demand import capture_now, why_not_captured
from acquisition.models import Crawl
from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Site
from collection.permissions import Ability


def capture_later_if_many(sites: QuerySet[Site], actor: User) -> bool:
    """Add a task for each collection, and return True, if the sites are too many to ask for at once."""
    approved = Site.objects.filter(pk__in=sites.values("pk"), state=Site.State.APPROVED)
    if approved.count() <= queue.SHORT:
        return False
    title = _("Asking for captures in %s")
    queue.add_for_each(capture_in_steps, title, approved, "collection", actor, Ability.CAPTURE)
    queue.wake_worker()
    return True


def capture_in_steps(run: Run) -> Result:
    assert run.task.collection
    for batch in run.remaining(run.arguments["ids"]):
        with run.step(len(batch)):
            crawls = {crawl.bucket_id: crawl for crawl in Crawl.objects.filter(pk__in=run.memo.get("crawls", []))}
            asked = len(capture_now(run.sites(batch), run.actor, crawls=crawls))
            run.memo.update(asked=run.memo.get("asked", 0) + asked, crawls=[crawl.pk for crawl in crawls.values()])
            if asked < len(batch) and not run.memo.get("why"):
                run.memo["why"] = why_not_captured(run.sites(batch))
    count = run.memo["asked"]
    message = ngettext("%s site is being captured.", "%s sites are being captured.", count) % f"{count:,}"
    if left := run.task.total - count:
        message = f"{message} {_('Left out: %s.') % f'{left:,}'} {run.memo['why']}".strip()
    return Result(message, reverse("acquisition:captures", args=[run.task.collection.slug]))
