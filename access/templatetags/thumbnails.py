"""Thumbnails in lists: `thumbnails_for` once for the whole list, and then `thumbnail` for each row."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django import template
from django.urls import reverse
from django.utils.html import format_html

from access.policy.decision import viewer_of
from access.policy.viewers import staff_viewer
from access.thumbnails import images

register = template.Library()


class Pictures(NamedTuple):
    column: str
    captures: dict[int, int]
    route: str


@register.simple_tag(takes_context=True)
def thumbnails_for(context: template.Context, sites: Any = None, captures: Any = None, staff: bool = False) -> Pictures:
    """Find thumbnails for one or many sites or captures: objects, ids, or anything with a site_id or capture_id."""
    request = context["request"]
    viewer = staff_viewer(request.user) if staff else viewer_of(request)
    given = sites or captures or ()
    column = "site_id" if sites else "capture_id"
    find = images.of_sites if sites else images.of_captures
    rows = given if isinstance(given, Iterable) and not hasattr(given, column) else [given]
    ids = filter(None, (_id(row, column) for row in rows))
    return Pictures(column, find(viewer, ids), "access:staff_thumbnail" if staff else "access:thumbnail")


@register.simple_tag
def thumbnail(pictures: Pictures, row: Any, size: str = "") -> str:
    """Render the row's thumbnail, if any, small or large. The site's name beside it serves as its text."""
    capture_id = pictures.captures.get(_id(row, pictures.column))
    if not capture_id:
        return ""
    return format_html(
        '<img class="thumbnail {}" src="{}" alt="" width="{}" height="{}" loading="lazy">',
        *(size, reverse(pictures.route, args=[capture_id]), images.WIDTH, images.HEIGHT),
    )


def _id(row: Any, column: str) -> int:
    return row if isinstance(row, int) else getattr(row, column, None) or getattr(row, "pk", 0)
