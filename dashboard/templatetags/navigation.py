"""Drawing the tabs of `dashboard.navigation`."""

from typing import Any, NamedTuple

from django import template
from django.urls import reverse

from collection.models import Collection, Nomination
from collection.permissions import Ability, collections_for
from collection.templatetags.collection_pieces import held_in
from dashboard.navigation import ADMINISTRATION, ALL_COLLECTIONS, COLLECTION_TABS, SubTab, sub_tab_of
from notification.incoming.inbox import inbox_of, visible_to
from notification.models import Incoming
from qa.models import Case

register = template.Library()


class Link(NamedTuple):
    label: str
    href: str
    is_current: bool
    waiting: int = 0


@register.simple_tag(takes_context=True)
def collection_tabs(context: template.RequestContext, collection: Collection) -> dict[str, list[Link]]:
    """Return the `tabs` that the user has work under, and the `sub_tabs` of the one that is open."""
    request = context["request"]
    held = held_in(request, collection)
    current = sub_tab_of(request.path, (each for tab in COLLECTION_TABS for each in tab.sub_tabs))
    tabs = []
    sub_tabs = []
    for tab in COLLECTION_TABS:
        offered = [each for each in tab.sub_tabs if each.is_for(held)]
        if not offered:
            continue
        is_open = current in tab.sub_tabs
        tabs.append(Link(str(tab.label), reverse(offered[0].view, args=[collection.slug]), is_open))
        if is_open and len(offered) > 1:
            sub_tabs = [_link(each, collection, request.user, each == current) for each in offered]
    return {"tabs": tabs, "sub_tabs": sub_tabs}


def _link(sub_tab: SubTab, collection: Collection, user: Any, is_current: bool) -> Link:
    href = reverse(sub_tab.view, args=[collection.slug])
    if sub_tab.view == "notification:inbox":
        waiting = inbox_of(collection, user).filter(state=Incoming.State.PENDING).count()
        if waiting:
            return Link(str(sub_tab.label), f"{href}?state=pending", is_current, waiting)
    return Link(str(sub_tab.label), href, is_current)


@register.simple_tag(takes_context=True)
def administration_tabs(context: template.RequestContext) -> list[Link]:
    """Return Administration's tabs, if the page is one of its own."""
    request = context["request"]
    current = sub_tab_of(request.path, ADMINISTRATION)
    if not current or not request.user.is_superuser:
        return []
    return [Link(str(each.label), reverse(each.view), each == current) for each in ADMINISTRATION]


@register.simple_tag(takes_context=True)
def all_collections_tabs(context: template.RequestContext) -> list[Link]:
    """Return the lists that cover all of the user's collections, each with the number of things that wait in it."""
    user = context["request"].user
    current = sub_tab_of(context["request"].path, ALL_COLLECTIONS)
    held = held_in(context["request"], None)
    waiting = {
        "collection:queue": Nomination.objects.filter(
            state=Nomination.State.PENDING, site__collection__in=collections_for(user, Ability.DECIDE)
        ),
        "qa:queue": Case.objects.filter(site__collection__in=collections_for(user, Ability.REVIEW)),
        "notification:inbox": visible_to(user).filter(state=Incoming.State.PENDING),
    }
    links = []
    for each in ALL_COLLECTIONS:
        if each.is_for(held):
            count = waiting[each.view].count() if each.view in waiting else 0
            query = "?state=pending" if count and each.view == "notification:inbox" else ""
            links.append(Link(str(each.label), reverse(each.view) + query, each == current, count))
    return links
