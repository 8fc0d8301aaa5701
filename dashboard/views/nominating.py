"""What nominating needs from the apps above: captures of an address, and who a visitor is behind a proxy."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db.models import Count, Max, Min
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from access.policy.viewers import client_address
from acquisition.models import Capture, Resource
from collection.models import Site
from collection.permissions import Ability, Visitor, collection_for, collections_for
from collection.profiles.platform_advice import sign_in_advice, warning_about
from collection.sites.overlaps import Covering, duplicates_of, sites_covering
from collection.sites.seed_keys import clean_seed, seed_key
from collection.views.nominating import public_form_page
from core.languages.choice import translated
from core.web.ids import id_in
from crawler.platforms import Account, Platform, account_of, platform_of
from crawler.surt import url_key


@dataclass
class Known:
    url: str
    duplicates: list[Site]
    covering: list[Covering]
    platform: Platform | None
    warning: str
    account: Account | None
    capture_count: int
    first_captured: datetime | None
    last_captured: datetime | None
    last_capture: Capture | None

    @property
    def advice(self) -> str:
        return sign_in_advice() if self.platform and self.platform.needs_sign_in else ""

    @property
    def is_within_account(self) -> bool:
        return self.account is not None and self.account.key != seed_key(self.url)


def known_of(url: str, user: Visitor, but: int | None = None) -> Known:
    """Return what the user's collections hold of a URL. `but` is the site that is under review."""
    collections = collections_for(user, Ability.VIEW)
    captures = Capture.objects.filter(site__collection__in=collections, state=Capture.State.FINISHED, is_test=False)
    held = Resource.objects.filter(key=url_key(url), status__lt=400, capture__in=captures)
    figures = held.aggregate(count=Count("capture", distinct=True), first=Min("at"), last=Max("at"))
    latest = held.select_related("capture__site__producer").order_by("at").last()
    return Known(
        url,
        [site for site in duplicates_of(url, collections) if site.pk != but],
        sites_covering(url, collections, but),
        platform_of(url),
        warning_about(platform_of(url)),
        account_of(url),
        figures["count"],
        figures["first"],
        figures["last"],
        latest.capture if latest else None,
    )


def url_notes(request: HttpRequest, slug: str) -> HttpResponse:
    context: dict[str, Any] = {"collection": collection_for(request.user, Ability.VIEW, slug)}
    but = request.GET.get("site", "")
    try:
        url = clean_seed(request.GET.get("url", ""))
    except ValidationError:
        return HttpResponse()  # it is still being typed
    context["known"] = known_of(url, request.user, id_in(but) or None)
    return render(request, "dashboard/url_notes.html", context)


@login_not_required
@translated
def public_form(request: HttpRequest, slug: str) -> HttpResponse:
    """Show the public form. Behind a proxy that is not trusted, all visitors share its address, and so one limit."""
    address = client_address(request) or request.META.get("REMOTE_ADDR", "")
    return public_form_page(request, slug, str(address))


class KnownSerializer(serializers.Serializer):
    url = serializers.CharField()
    duplicates = serializers.ListField(child=serializers.IntegerField(), help_text="Sites that have this seed.")
    covering = serializers.ListField(child=serializers.IntegerField(), help_text="Sites whose scope holds it.")
    platform = serializers.CharField(allow_null=True)
    account = serializers.CharField(allow_null=True)
    warning = serializers.CharField(help_text="Empty where capture is likely to work.")
    advice = serializers.CharField(help_text="What to do if the platform needs a sign-in, and otherwise empty.")
    capture_count = serializers.IntegerField()
    last_captured = serializers.DateTimeField(allow_null=True)


class KnownView(APIView):
    @extend_schema(parameters=[OpenApiParameter("url", required=True)], responses=KnownSerializer)
    def get(self, request: Request) -> Response:
        """Show what your collections already hold of an address. The site is not contacted."""
        known = known_of(clean_seed(request.query_params.get("url", "")), request.user)
        plain = {
            "duplicates": [site.pk for site in known.duplicates],
            "covering": [each.site.pk for each in known.covering],
            "platform": known.platform and known.platform.name,
            "account": known.account and known.account.prefix,
            "warning": known.warning,
            "advice": known.advice,
        }
        return Response(KnownSerializer(vars(known) | plain).data)
