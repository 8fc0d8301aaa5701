from typing import Any

from django import template
from django.conf import settings
from django.db.models import Count

from collection.nominators import with_news
from collection.permissions import Ability, collections_for

register = template.Library()


@register.inclusion_tag("collection/nominations/news.html", takes_context=True)
def nomination_news(context: template.RequestContext) -> dict[str, Any]:
    """For the staff's first page, since mail may not be set up."""
    user = context["request"].user
    news = with_news(user).filter(site__collection__in=collections_for(user, Ability.VIEW))
    counted = news.values_list("site__collection__slug", "site__collection__title").annotate(Count("pk"))
    return {"news": counted.order_by("site__collection__title")}


@register.simple_tag
def mail_is_sent() -> bool:
    return bool(settings.MAIL_IS_SENT)
