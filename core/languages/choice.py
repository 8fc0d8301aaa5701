"""Choosing a reader's language, and keeping it out of whatever is stored.

Everything is in English unless its view is marked `@translated`. So staff pages, the API, feeds, files and jobs need
do nothing. What a translated view stores, it stores `in_english`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

from django.conf import settings
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import translation
from django.utils.cache import patch_vary_headers
from django.utils.translation.trans_real import parse_accept_lang_header

from core.languages.catalogues import ENGLISH, archives_language, best_match, current, offered, speaking

View = TypeVar("View", bound=Callable[..., HttpResponseBase])
Answer = TypeVar("Answer", bound=HttpResponseBase | None)

_STAFF_PATHS = ("/staff/", "/api/")  # their error pages are English too


def translated(view: View) -> View:
    """Show a view's page in the reader's language. A spreadsheet that it gives stays the same for everyone."""

    @wraps(view)
    def answer(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        is_spreadsheet = "format=csv" in request.META.get("QUERY_STRING", "").split("&")
        if is_spreadsheet or request.path.startswith(_STAFF_PATHS):
            return view(request, *args, **kwargs)
        return answer_in(language_of(request), request, lambda: view(request, *args, **kwargs))

    return cast(View, answer)


def answer_in(language: str, request: HttpRequest, respond: Callable[[], Answer]) -> Answer:
    """Make a page in a language, and tell caches that another reader may get another."""
    request.is_translated = True  # type: ignore[attr-defined]
    with speaking(language):
        response = respond()
    if response is not None and not response.has_header("Location"):
        patch_vary_headers(response, ["Accept-Language", "Cookie"])
        response.headers.setdefault("Content-Language", language)
    return response


def language_of(request: HttpRequest, otherwise: str = "") -> str:
    """Return the language that the reader has switched to, or else the browser's, `otherwise` or the archive's."""
    codes = offered()
    switched = request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME, "")
    if switched in codes:
        return switched
    wishes = parse_accept_lang_header(request.META.get("HTTP_ACCEPT_LANGUAGE", ""))
    matches = (best_match(tag, codes) for tag, weight in wishes if weight > 0)
    wished = next(filter(None, matches), "")
    return wished or best_match(otherwise, codes) or archives_language()


@contextmanager
def in_english() -> Iterator[None]:
    """Do something that stores text or sends it to staff. Only its refusals come out in the reader's language."""
    if current() == ENGLISH:
        yield
        return
    try:
        with speaking(ENGLISH):
            yield
    except ValidationError as refusal:
        for errors in refusal.update_error_dict({}).values():
            for error in errors:
                if isinstance(error.message, str):
                    error.message = translation.gettext(error.message)
        raise


def retranslated(stored: str, wordings: Iterable[str] = ()) -> str:
    """Translate a text that was stored in English. `wordings` are those that it may hold with a %s or %d filled in."""
    text = translation.gettext(stored)
    for wording in wordings if text == stored else ():
        found = re.search(re.sub("%[sd]", "(.+?)", re.escape(wording)), text)
        if found:
            text = text.replace(found[0], translation.gettext(wording).replace("%d", "%s") % found.groups())
    return text
