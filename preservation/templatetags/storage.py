from typing import Any

from django import template
from django.db.models import Count, Min, Q

from acquisition.models import Capture
from preservation.models import Copy, Erasure
from preservation.stores.places import Places

register = template.Library()


@register.inclusion_tag("preservation/stores/alerts.html", takes_context=True)
def storage_alerts(context: template.RequestContext) -> dict[str, Any]:
    """For an administrator's home page."""
    if not context["request"].user.is_superuser:
        return {}
    places = Places()
    return {
        "bad": Copy.objects.filter(store__in=places.all, state__in=Copy.BAD).count(),
        "failing": [store for store in places.all if store.problem],
        "erasures": Erasure.objects.filter(finished_at=None).count(),
    }


@register.inclusion_tag("preservation/stores/fixity.html")
def capture_fixity(capture: Capture) -> dict[str, Any]:
    """A sentence for the capture's page."""
    own = Q(file__warc__capture=capture) if not capture.is_imported else Q(file__warc__source__captures=capture)
    found = Copy.objects.filter(own, store__in=Places().kept).exclude(state=Copy.State.WAITING)
    tallies = {"stores": Count("store", distinct=True), "bad": Count("pk", Q(state__in=Copy.BAD))}
    return found.aggregate(**tallies, since=Min("checked_at")) | {"erased": capture.erased_records.count()}
