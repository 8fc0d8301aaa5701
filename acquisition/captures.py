"""Asking for captures."""

from collections import defaultdict

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acquisition.models import Capture
from acquisition.tasks import wake_dispatcher
from collection.models import Seed, Site
from collection.nudges import nudge
from collection.timeline import Actor, note
from crawler.settings import Settings, user_agent_for


@transaction.atomic
def capture_now(sites: QuerySet[Site], actor: Actor, *, delay: float | None = None) -> list[int]:
    """The ids of the approved sites' captures. A site whose capture is under way keeps that one."""
    approved = Site.objects.filter(pk__in=sites.values("pk"), state=Site.State.APPROVED)
    list(approved.select_for_update().order_by("pk").values_list("pk"))  # a double click must not capture twice
    under_way = Capture.objects.filter(site__in=approved, state__in=Capture.UNDER_WAY)
    existing = list(under_way.values_list("pk", flat=True))
    seeds = defaultdict(list)
    wanted = Seed.objects.filter(site__in=approved).exclude(site__in=under_way.values("site"))
    for site_id, url in wanted.values_list("site", "url"):
        seeds[site_id].append(url)
    agent = user_agent_for(settings.INSTITUTION, settings.APP_URL + "/")
    created = Capture.objects.bulk_create(
        (
            Capture(
                site_id=pk, requested_by=actor, crawl_settings=Settings(urls, delay=delay, user_agent=agent).to_json()
            )
            for pk, urls in seeds.items()
        ),
        batch_size=500,
    )
    note(seeds, actor, "capture-requested", _("Capture requested"))
    nudge(wake_dispatcher)
    return existing + [capture.pk for capture in created]
