"""Choosing a page of results, where the number asked for may be any text."""

from typing import Any

from django.core.paginator import InvalidPage, Page, Paginator
from django.utils.text import Truncator
from django.utils.translation import gettext as _


def page_of(items: Any, size: int, asked: str | None) -> tuple[Page, str]:
    """Return the requested page, or else the nearest one with a message for the reader."""
    paginator = Paginator(items, size)
    asked = asked or "1"
    try:
        return paginator.page(asked), ""
    except InvalidPage:
        page = paginator.get_page(asked if asked.isdecimal() and asked.strip("0") else 1)
    message = _("There is no page “%(asked)s”, so this is page %(number)d of %(pages)d.")
    return page, message % {"asked": Truncator(asked).chars(20), "number": page.number, "pages": paginator.num_pages}
