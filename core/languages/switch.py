"""The switch between languages. Neither host can read the other's cookies, so it passes through both."""

from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.views.decorators.cache import never_cache

from core.languages.catalogues import offered

PATH = "language"  # on both hosts
COOKIE_SECONDS = 365 * 24 * 3600
MAX_ADDRESS = 2500  # quoted, it must still fit into a request


@login_not_required
@never_cache
def switch_language(request: HttpRequest) -> HttpResponse:
    """Remember the language `to`, have the other host do so too, and go back to the page that had the link."""
    language = request.GET.get("to", "")
    back = request.GET.get("back") or request.headers.get("Referer", "")
    if not back.startswith((f"{settings.APP_URL}/", f"{settings.REPLAY_URL}/")) or len(back) > MAX_ADDRESS:
        back = f"{settings.APP_URL}/"
    if language not in offered():
        return HttpResponseRedirect(back)
    other = settings.APP_URL if hasattr(request, "urlconf") else settings.REPLAY_URL
    onward = f"{other}/{PATH}?{urlencode({'to': language, 'back': back})}"
    response = HttpResponseRedirect(back if "back" in request.GET else onward)
    is_secure = settings.APP_URL.startswith("https://")
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME, language, COOKIE_SECONDS, secure=is_secure, httponly=True, samesite="Lax"
    )
    return response
