"""Tags for pages within a collection. They are built in: no template needs to load them."""

from typing import Any

from django import template
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from collection.information import as_html, footer_pages
from collection.models import Collection, InformationPage, Task
from collection.permissions import Ability, abilities, abilities_anywhere, collections_for

register = template.Library()


@register.simple_tag(takes_context=True)
def abilities_in(context: template.RequestContext, collection: Collection | None) -> dict[str, bool]:
    """Return the user's abilities, for {% abilities_in collection as can %} and then {% if can.decide %}.

    With None, they are those in any collection.
    """
    return {ability.value: True for ability in held_in(context["request"], collection)}


def held_in(request: HttpRequest, collection: Collection | None) -> set[Ability]:
    """Return the user's abilities in a collection or in any, looking them up once for each page."""
    known = vars(request).setdefault("held_abilities", {})
    if collection not in known:
        known[collection] = abilities(request.user, collection) if collection else abilities_anywhere(request.user)
    return known[collection]


@register.inclusion_tag("pieces/tab.html", takes_context=True)
def tab(context: template.RequestContext, view: str, label: str) -> dict[str, Any]:
    """Render a link to one of the collection's public pages, marked if it is the page shown."""
    href = reverse(view, args=[context["collection"].slug])
    return {"href": href, "label": label, "current": context["request"].resolver_match.view_name == view}


@register.filter
def unseen_tasks(user: User) -> QuerySet[Task]:
    """Return the user's latest tasks that are under way, or whose end they have not seen."""
    own = Task.objects.filter(starter=user.pk, is_seen=False)
    known = Q(collection=None) | Q(collection__in=collections_for(user, Ability.KNOW))
    return own.filter(known).defer("memo").order_by("-pk")[:3]


@register.simple_tag
def mail_is_sent() -> bool:
    return bool(settings.MAIL_IS_SENT)


register.filter("prose", as_html)


@register.filter
def public_pages(collection: Collection) -> QuerySet[InformationPage]:
    return collection.information_pages.filter(is_public=True).defer("text")


@register.simple_tag
def footer_links() -> list[tuple[str, str]]:
    """Return the label and address of each footer page. They work on the replay host too."""
    return [(str(page), page.url or f"{settings.APP_URL}/about/{page.kind}/") for page in footer_pages().defer("text")]
