from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.html import format_html_join

from catalog.drill.path import Option

register = template.Library()


@register.filter
def option_items(options: list[Option]) -> str:
    """Render options as list items. A page has a hundred, for which a template's loop would take a fifth of its
    time."""
    parts = ((href, label, intcomma(total) if total > 999 else total) for _value, label, total, href in options)
    return format_html_join("", '<li><a href="{}">{} <span class="count">{}</span></a></li>', parts)
