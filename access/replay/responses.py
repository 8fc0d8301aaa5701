"""What every reply on the replay host shares."""

from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings
from django.http import HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string
from django.urls import reverse

from acquisition.models import Resource

NOT_CACHED = "private, no-cache"  # a change of access takes effect at once


def page(template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    text = render_to_string(template, context | {"institution": settings.INSTITUTION, "app_url": settings.APP_URL})
    headers = {"Content-Security-Policy": OWN_PAGE, "Cache-Control": NOT_CACHED}
    return HttpResponse(text, status=status, headers=headers)


def redirect(location: str) -> HttpResponse:
    response = HttpResponseRedirect("/", headers={"Cache-Control": NOT_CACHED})
    response["Location"] = for_header(location)
    return response


def for_header(url: str) -> str:
    """Quote any URL for a header. Django's own quoting would change URLs that a browser leaves alone."""
    return quote(url, safe="%/:?#[]@!$&'()*+,;=~|^{}`\\", errors="replace")


def on_application(name: str, *args: object) -> str:
    return settings.APP_URL + reverse(name, args=args, urlconf=settings.ROOT_URLCONF)


def history_link(copy: Resource, site: int | str = "") -> str:
    """Return the address of the history of a page's text, or "" for a file that has none."""
    if copy.status != 200 or not copy.mime.endswith(("html", "xhtml+xml", "pdf")):
        return ""
    return f"{on_application('research:page_history')}?{urlencode({'url': copy.url, 'site': site})}"


# Opened by itself, archived content can neither run nor load anything.
RAW = "sandbox; default-src 'none'"

# Archived scripts may run, but nothing may leave this host. The worker gives this policy to every page that it makes.
CONTAINED = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; object-src 'none'"

# An archived script can reach into the frame page, so that is contained too. No other site may frame it.
OWN_PAGE = f"{CONTAINED}; frame-ancestors 'self'"
