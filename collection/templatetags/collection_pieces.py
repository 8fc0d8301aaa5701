"""Tags for pages within a collection. They are built in: no template needs to load them."""

from typing import Any

from django import template
from django.contrib.auth.models import User
from django.urls import reverse

from collection.models import Collection
from collection.permissions import Ability, abilities, collections_for

register = template.Library()


@register.simple_tag(takes_context=True)
def abilities_in(context: template.RequestContext, collection: Collection) -> dict[str, bool]:
    """{% abilities_in collection as can %}, then {% if can.decide %}."""
    return {ability.value: True for ability in abilities(context["request"].user, collection)}


@register.filter
def has_staff_role(user: User) -> bool:
    return user.is_superuser or collections_for(user, Ability.VIEW).exists()


@register.inclusion_tag("pieces/tab.html", takes_context=True)
def tab(context: template.RequestContext, view: str, label: str, *also_current_on: str) -> dict[str, Any]:
    """A link to one of the collection's pages, marked when it is the page shown. "*" is any page under its address."""
    request, href = context["request"], reverse(view, args=[context["collection"].slug])
    is_under = "*" in also_current_on and request.path.startswith(href)
    current = is_under or request.resolver_match.view_name in (view, *also_current_on)
    return {"href": href, "label": label, "current": current}
