"""Choosing a page of results, where the number asked for may be any text."""

from typing import Any

from django.core.paginator import InvalidPage, Page, Paginator
from django.utils.text import Truncator
from django.utils.translation import gettext as _


def page_of(items: Any, size: int, asked: str | None) -> tuple[Page, str]:
    """The page or the nearest to it, and then what to tell the reader."""
    paginator = Paginator(items, size)
    try:
        return paginator.page(asked or 1), ""
    except InvalidPage:
        page = paginator.get_page(asked if (asked or "").isdecimal() and (asked or "").strip("0") else 1)
        message = _("There is no page “%(asked)s”, so this is page %(number)d of %(pages)d.")
        return page, message % {
            "asked": Truncator(asked or "").chars(20),
            "number": page.number,
            "pages": paginator.num_pages,
        }
