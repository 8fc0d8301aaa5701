"""The parts of the schedule that stand on other pages."""

from datetime import timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from acquisition.models import Alert, CrawlEntry, EventWindow
from acquisition.schedule.alerts import failed_sites
from acquisition.schedule.calendar import next_turns
from acquisition.schedule.health_checks import current_problems
from acquisition.schedule.holds import Holds
from acquisition.schedule.requests import open_requests
from acquisition.views.schedule.common import profile_label
from collection.models import Collection, Site

register = template.Library()


@register.inclusion_tag("acquisition/schedule/notices.html", takes_context=True)
def schedule_alerts(context: template.RequestContext, collection: Collection) -> dict[str, Any]:
    """Show what is wrong in a collection, or in the whole archive."""
    collections = Collection.objects.filter(pk=collection.pk)
    alerts = current_problems(collections)
    if count := failed_sites(collections).count():
        text = ngettext("%d high-priority site has failed.", "%d high-priority sites have failed.", count) % count
        alerts.append(Alert(kind=Alert.Kind.SITE, text=text))
    return {"alerts": alerts, "collection": collection, "can": context.get("can")}


@register.inclusion_tag("acquisition/schedule/site_panel.html", takes_context=True)
def schedule_panel(context: template.RequestContext, site: Site) -> dict[str, Any]:
    coming = next_turns(site.collection)
    requests = list(open_requests().filter(site=site).select_related("bucket", "window").order_by("bucket", "pk"))
    last = CrawlEntry.objects.filter(request__site=site).select_related("crawl__bucket").order_by("pk").last()
    own = _("The site's own profile")
    return {
        **{name: context.get(name) for name in ("request", "can", "collection", "csrf_token")},
        "site": site,
        "requests": [(r, profile_label(r.profile, own), coming.get(r.bucket_id)) for r in requests],
        "hold": site.state == Site.State.APPROVED and Holds().among([site.pk]).get(site.pk),
        "is_imminent": any(not each.bucket.rule for each in requests),
        "windows": site.event_windows.filter(state=EventWindow.State.PLANNED).order_by("starts_at"),
        "missed": last if last and last.reason else None,
    }


@register.filter
def duration(length: timedelta) -> str:
    if length < timedelta(minutes=1):
        return ngettext("%d second", "%d seconds", length.seconds) % length.seconds
    now = timezone.now()
    return timesince(now - length, now)
