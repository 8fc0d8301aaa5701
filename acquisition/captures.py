"""Asking for captures."""

from dataclasses import replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acquisition.models import Capture
from acquisition.tasks import wake_dispatcher
from collection.crawl_settings import SettingsMaker, with_capture_details
from collection.models import Site
from collection.nudges import nudge
from collection.timeline import Actor, note


@transaction.atomic
def capture_now(sites: QuerySet[Site], actor: Actor, *, delay: float | None = None) -> list[int]:
    """The ids of the approved sites' captures. A site whose capture is under way keeps that one."""
    approved = Site.objects.filter(pk__in=sites.values("pk"), state=Site.State.APPROVED)
    list(approved.select_for_update().order_by("pk").values_list("pk"))  # a double click must not capture twice
    under_way = Capture.objects.filter(site__in=approved, state__in=Capture.UNDER_WAY)
    existing = list(under_way.values_list("pk", flat=True))
    maker, captures = SettingsMaker(), []
    for site in with_capture_details(approved.exclude(pk__in=under_way.values("site"))).order_by("pk").iterator(900):
        frozen = maker.settings_for(site)
        if frozen.seeds:
            chosen = frozen if delay is None else replace(frozen, delay=delay)
            captures.append(Capture(site_id=site.pk, requested_by=actor, crawl_settings=chosen.to_json()))
    created = Capture.objects.bulk_create(captures, batch_size=500)
    note([capture.site_id for capture in created], actor, "capture-requested", _("Capture requested"))
    nudge(wake_dispatcher)
    return existing + [capture.pk for capture in created]
