"""Tags behind the shared template pieces. They are built in: no template needs to load them."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from django import template
from django.contrib.auth.models import User
from django.contrib.humanize.templatetags.humanize import intcomma
from django.core.paginator import Page
from django.forms import BoundField, EmailInput
from django.template.defaultfilters import filesizeformat
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext as _

from core.languages.formats import date_format
from core.web.listing import Badge

register = template.Library()

_TONES = {
    "good": ("approved", "finished", "published"),
    "busy": ("nominated", "pending", "returned", "waiting", "running", "paused", "indexing"),
    "bad": ("rejected", "failed"),
}


@register.filter
def state_badge(item: Any) -> Badge:
    """Return the badge for any model with a `state`."""
    return Badge(item.get_state_display(), next((tone for tone, states in _TONES.items() if item.state in states), ""))


@register.simple_tag
def badge(value: Badge | str, tone: str = "") -> str:
    text, tone = value if isinstance(value, Badge) else (value, tone)
    return format_html('<span class="badge {}">{}</span>', tone, text)


@register.filter
def moment(at: datetime | None) -> str:
    """Format a date and time for staff pages."""
    return date_format(timezone.localtime(at), "j M Y, H:i") if at else ""


@register.filter
def cell(value: Any, style: str) -> Any:
    """Format a `Column`'s value in its style."""
    if value is None:
        return ""
    if isinstance(value, Badge):
        return badge(value)
    formats: dict[str, Callable[[Any], str]] = {
        "number": intcomma,
        "bytes": filesizeformat,
        "date": moment,
        "day": lambda day: date_format(day, "j M Y"),
    }
    return formats.get(style, str)(value)


@register.inclusion_tag("pieces/field.html")
def field(bound: BoundField) -> dict[str, Any]:
    widget = bound.field.widget
    if isinstance(widget, EmailInput):
        # In an input of the type “email”, Chromium sends strasse.example for straße.example.
        widget.input_type = "text"
        widget.attrs |= {"inputmode": "email", "autocapitalize": "none", "spellcheck": "false"}
    return {"field": bound}


@register.inclusion_tag("pieces/pager.html", takes_context=True)
def pager(context: template.RequestContext, page: Page) -> dict[str, Any]:
    numbers = page.paginator.get_elided_page_range(page.number, on_each_side=2, on_ends=1)
    return {"page": page, "numbers": list(numbers), "query": context["request"].GET}


@register.simple_block_tag(end_name="endempty")
def empty_state(content: str, title: str) -> str:
    """Show an empty list's title around the words that say what to do next."""
    return render_to_string("pieces/empty.html", {"title": title, "content": content})


@register.inclusion_tag("pieces/chart.html")
def bar_chart(caption: str, bars: Iterable[tuple[str, int]], unit: str = "") -> dict[str, Any]:
    """Show a table of numbers with a bar beside each. `unit` may be "bytes"."""
    pairs = list(bars)
    largest = max((number for _label, number in pairs), default=0) or 1
    rows = [(label, number, f"{max(100 * number / largest, 0.5 if number else 0):.1f}") for label, number in pairs]
    return {"caption": caption, "rows": rows, "unit": unit}


@register.filter
def person(user: User | None) -> str:
    return (user.get_full_name() or user.get_username()) if user else _("Gleanery")


@register.inclusion_tag("pieces/tab.html", takes_context=True)
def page_tab(context: template.RequestContext, view: str, label: str) -> dict[str, Any]:
    """Show a tab for a page that belongs to no collection."""
    current = context["request"].resolver_match.view_name == view
    return {"href": reverse(view), "label": label, "current": current}
