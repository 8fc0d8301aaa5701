"""What other apps' pages show of access."""

from typing import Any

from django import template
from django.conf import settings

from access.models import Level
from access.policy.explanations import standing_of_site
from access.policy.permissions import permission_of
from access.policy.previews import rehearsal_of
from collection.models import Collection, Site

register = template.Library()


@register.inclusion_tag("access/site_panel.html", takes_context=True)
def access_panel(context: template.RequestContext, site: Site) -> dict[str, Any]:
    return {"site": site, "can": context["can"], "standing": standing_of_site(site), "permission": permission_of(site)}


@register.inclusion_tag("access/rehearsal.html", takes_context=True)
def rehearsal_strip(context: template.Context) -> dict[str, Any]:
    rehearsal = rehearsal_of(context["request"]) if "request" in context else None
    if not rehearsal:
        return {}
    collection = Collection.objects.filter(pk=rehearsal.collection).first()
    return {"rehearsed": collection, "level": Level(rehearsal.level).label, "with_drafts": rehearsal.with_drafts}


@register.simple_tag
def public_look_up_url() -> str:
    return f"{settings.REPLAY_URL}/web/"


@register.filter
def is_partly_launched(collection: Collection) -> bool:
    return collection.producer_types.exclude(launched_at=None).exists()
