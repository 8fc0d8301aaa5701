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
    """`sites` or `captures` is one or many: the objects, their ids, or anything with a site_id or capture_id."""
    request = context["request"]
    viewer = staff_viewer(request.user) if staff else viewer_of(request)
    given, column, find = (
        (sites, "site_id", images.of_sites) if sites else (captures or (), "capture_id", images.of_captures)
    )
    rows = given if isinstance(given, Iterable) and not hasattr(given, column) else [given]
    ids = filter(None, (_id(row, column) for row in rows))
    return Pictures(column, find(viewer, ids), "access:staff_thumbnail" if staff else "access:thumbnail")


@register.simple_tag
def thumbnail(pictures: Pictures, row: Any, size: str = "") -> str:
    """Nothing, where there is none. `size` is small or large. The site's name beside it is its text."""
    if not (capture_id := pictures.captures.get(_id(row, pictures.column))):
        return ""
    return format_html(
        '<img class="thumbnail {}" src="{}" alt="" width="{}" height="{}" loading="lazy">',
        *(size, reverse(pictures.route, args=[capture_id]), images.WIDTH, images.HEIGHT),
    )


def _id(row: Any, column: str) -> int:
    return row if isinstance(row, int) else getattr(row, column, None) or getattr(row, "pk", 0)
