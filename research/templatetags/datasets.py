from typing import Any
from urllib.parse import urlencode

from django import template
from django.db.models import Q
from django.urls import reverse

from access.models import Audience
from collection.models import Collection
from research.datasets import picture
from research.datasets.drawing import drawing_of
from research.datasets.subjects import offered_to

register = template.Library()


@register.simple_tag(takes_context=True)
def datasets_address(context: template.RequestContext, collection: Collection | None, query_name: str = "") -> str:
    """Return the address of the datasets, or "" if there are none to tell of. The page's query goes as `query_name`."""
    request = context["request"]
    offered = offered_to(request.user)
    if query_name:
        query = "?" + urlencode({query_name: request.GET.urlencode()}) if request.GET else ""
    else:  # the page tells researchers how to get them
        query = ""
        offered = Collection.objects.filter(Q(pk__in=offered) | Q(policy_details__datasets=Audience.RESEARCHERS))
    if not collection:
        return reverse("research:all_datasets") + query if offered.exists() else ""
    return reverse("research:datasets", args=[collection.slug]) + query if offered.filter(pk=collection.pk) else ""


@register.inclusion_tag("research/datasets/picture.html")
def link_picture(collection: Collection) -> dict[str, Any]:
    arrows = picture.arrows_of(collection)
    return {"drawing": drawing_of(arrows) if arrows else None, "most_pages": picture.MAX_PAGES}
