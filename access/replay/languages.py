"""The language of our own pages on the replay host. What was archived is never touched."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest
from django.http.response import HttpResponseBase

from access.policy import previews
from core.languages.catalogues import ENGLISH
from core.languages.choice import Answer, answer_in, language_of


def for_reader(request: HttpRequest, respond: Callable[[], Answer]) -> Answer:
    """Make a page in the reader's language. A staff preview is in English, like all staff pages."""
    return answer_in(ENGLISH if previews.grant_of(request) else language_of(request), request, respond)


def translated(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def answer(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        return for_reader(request, lambda: view(request, *args, **kwargs))

    return answer
