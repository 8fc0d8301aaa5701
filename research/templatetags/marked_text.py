from collections.abc import Iterable, Sequence

from django import template
from django.utils.html import format_html, format_html_join

from crawler.content.differences import NEW, OLD

register = template.Library()

_MARKUP = {OLD: "<del>{}</del>", NEW: "<ins>{}</ins>"}


@register.filter
def marked(runs: Iterable[Sequence[str]]) -> str:
    """Render a passage's runs. A page may have thousands, which a template's loop would take seconds over."""
    return format_html_join(" ", "{}", ([format_html(_MARKUP.get(side, "{}"), text)] for side, text in runs))
