"""Template tags for the language of a page and of what it quotes. They are built in."""

from datetime import date
from typing import Any

from django import template
from django.template import defaultfilters
from django.utils import translation
from django.utils.html import format_html
from django.utils.translation import pgettext

from core.languages import formats
from core.languages.catalogues import ENGLISH, archives_language, current, offered, origin_of_page, primary
from core.languages.switch import PATH

register = template.Library()
register.filter(formats.english_name)


@register.filter(name="date", expects_localtime=True, is_safe=False)
def date_in_words(value: Any, pattern: str | None = None) -> str:
    """Stand in for Django's filter, which would keep the English order of day, month and year."""
    if current() == ENGLISH or not isinstance(value, date):
        return defaultfilters.date(value, pattern)
    return formats.date_format(value, pattern or "j M Y")


@register.simple_tag
def page_language() -> str:
    """Return the attributes of a page's <html>."""
    attributes = ' lang="{}" dir="rtl"' if formats.is_right_to_left(current()) else ' lang="{}"'
    return format_html(attributes, translation.get_language())


@register.simple_tag
def lang(code: str | None = None) -> str:
    """Return the attribute for text in this language, if the page is in another. By default it is the archive's.

    Any ISO 639 code will do. An empty one says that the language is not known.
    """
    tag = archives_language() if code is None else code and formats.tag_for(code)
    is_same = primary(tag or archives_language()) == primary(current())
    return "" if is_same else format_html(' lang="{}"', tag)


@register.simple_tag
def colon() -> str:
    """Return what follows a label. French puts a space before it."""
    return pgettext("after a label", ":")


@register.inclusion_tag("pieces/languages.html")
def language_switch() -> dict[str, Any]:
    languages = [(code, formats.own_name(code)) for code in offered()]
    return {"languages": languages, "current": current(), "path": f"/{PATH}", "origin": origin_of_page()}


@register.simple_tag
def way_back_to_english() -> str:
    """Return the switch for where there is no room for a list: nothing on an English page."""
    link = format_html('<a href="/{}?to=en" lang="en" rel="nofollow" referrerpolicy="same-origin">English</a>', PATH)
    return "" if current() == ENGLISH else format_html('<span class="origin">{} {}</span>', origin_of_page(), link)
