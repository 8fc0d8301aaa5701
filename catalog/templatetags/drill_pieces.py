from django import template
from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.html import format_html_join

from catalog.drill.path import Option
from catalog.models import Record
from core.languages.pieces import lang

register = template.Library()


@register.filter
def option_items(options: list[Option]) -> str:
    """Render options as list items. A page has a hundred, for which a template's loop would take a fifth of its
    time."""
    parts = ((href, label, intcomma(total) if total > 999 else total) for _value, label, total, href in options)
    return format_html_join("", '<li><a href="{}">{} <span class="count">{}</span></a></li>', parts)


@register.simple_tag
def lang_in(record: Record, text: str) -> str:
    """Return the language attribute for a record's text, which either quotes the site or was written here."""
    is_quoted = text in (record.page_title, record.page_description)
    return lang(record.page_language) if is_quoted else lang()


@register.simple_tag
def lang_of_options(key: str) -> str:
    """Return the language attribute for a facet's options. Most are in the library's own words."""
    return "" if key in ("kind", "language", "letter", "year") else lang()
