from typing import Any

from django import template
from django.conf import settings

from collection.models import Collection, Site
from core.web.listing import Badge
from notification.contacts import discovery
from notification.incoming.inbox import inbox_of
from notification.models import Incoming, MailLink, Notice, Round
from notification.responses import outcomes

register = template.Library()

_TONES = {
    "good": ("sent", "released"),
    "busy": ("queued", "sending", "filed", "pending", "draft"),
    "bad": ("bounced", "unknown", "refused", "paused"),
}


@register.filter
def standing(item: Notice | Round | Incoming) -> Badge:
    return Badge(item.get_state_display(), next((tone for tone, states in _TONES.items() if item.state in states), ""))


@register.simple_tag(takes_context=True)
def inbox_count(context: template.RequestContext, collection: Collection) -> int:
    return inbox_of(collection, context["user"]).filter(state=Incoming.State.PENDING).count()


@register.inclusion_tag("notification/mail_state.html")
def mail_state(reading: bool = False) -> dict[str, Any]:
    """Show what keeps mail from going out, or with `reading` from coming in."""
    troubles = {link.name: link for link in MailLink.objects.exclude(trouble="")}
    return {
        "is_filed": not settings.MAIL_IS_SENT and not reading,
        "is_unread": not settings.IMAP_URL and (reading or settings.MAIL_IS_SENT),
        "smtp": Notice.objects.filter(state=Notice.State.QUEUED).exists() and troubles.get(MailLink.SMTP),
        "imap": settings.IMAP_URL and troubles.get(MailLink.IMAP),
    }


@register.simple_tag
def notice_facts(site: Site) -> dict[str, Any] | None:
    """Return the facts for the panel on a site's page. All staff see it, so it holds no address."""
    outcome = outcomes.with_outcomes(site.collection).filter(pk=site.pk).values_list("outcome", flat=True)
    if not outcome:
        return None
    sent = Notice.objects.filter(attempts__site=site).exclude(state__in=[Notice.State.DRAFT, Notice.State.CANCELLED])
    return {
        "badge": outcomes.badge_of(outcome[0]),
        "notices": sent.defer("text").order_by("-pk")[:3],
        "suggested": discovery.suggested().filter(site=site).count(),
        "pending": site.incoming.filter(state=Incoming.State.PENDING).count(),
    }
