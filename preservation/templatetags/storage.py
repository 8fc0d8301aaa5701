from typing import Any

from django import template
from django.db.models import Count, Min, Q

from acquisition.models import Capture
from collection.models import Site
from preservation.models import Copy
from preservation.stores.registry import StoreRegistry

register = template.Library()


@register.inclusion_tag("preservation/stores/fixity.html")
def capture_fixity(capture: Capture) -> dict[str, Any]:
    """Describe the checks of a capture's files, for its page."""
    own = Q(file__warc__capture=capture) if not capture.is_imported else Q(file__warc__source__captures=capture)
    stores = StoreRegistry()
    found = Copy.objects.filter(own, store__in=stores.kept + stores.external).exclude(state=Copy.State.WAITING)
    tallies = {"stores": Count("store", distinct=True), "bad": Count("pk", Q(state__in=Copy.BAD))}
    return found.aggregate(**tallies, since=Min("checked_at")) | {"erased": capture.erased_records.count()}


@register.filter
def can_be_packaged(site: Site) -> bool:
    return site.captures.filter(state=Capture.State.FINISHED, is_test=False).exists()
