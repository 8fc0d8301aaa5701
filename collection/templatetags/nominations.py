from django import template
from django.conf import settings

register = template.Library()


@register.simple_tag
def mail_is_sent() -> bool:
    return bool(settings.MAIL_IS_SENT)
