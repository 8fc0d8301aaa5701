from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crawler.links.headers import TOKEN


def for_owners(request: HttpRequest) -> HttpResponse:
    """The page that the crawler's User-Agent links to."""
    return render(request, "collection/for_owners.html", {"token": TOKEN, "contact": settings.CONTACT})
