"""/api/v1/: each app's routes under one root."""

from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path, re_path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework.request import Request
from rest_framework.routers import DefaultRouter
from rest_framework.views import APIView

import access.api
import acquisition.api.agents
import acquisition.api.urls
import appraisal.api
import catalog.api
import collection.api.nominations
import collection.api.people
import collection.api.urls
import dashboard.api
import notification.api
import preservation.api
import qa.api
import research.api
import webhooks.api
from archive_site.api.errors import no_such_route
from core.api.schema import OnceGenerator
from dashboard import exports
from dashboard.views.coverage import CoverageView
from dashboard.views.nominating import KnownView


class ExportView(APIView):
    @extend_schema(
        parameters=[OpenApiParameter("name", location=OpenApiParameter.PATH, enum=list(exports.FORMATS))],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, slug: str, name: str) -> StreamingHttpResponse:
        """Download an export. It is the same file as the `export` command writes."""
        return exports.download(request.user, slug, name)


class Router(DefaultRouter):
    include_format_suffixes = False

    def get_lookup_regex(self, viewset: Any, lookup_prefix: str = "") -> str:
        """Match only ids that are numbers and fit the database, so that no route has to check them."""
        if getattr(viewset, "lookup_field", "pk") == "pk":
            return "(?P<pk>[0-9]{1,18})"
        return super().get_lookup_regex(viewset, lookup_prefix)


router = Router()
for routes in (
    collection.api.urls,
    acquisition.api.urls,
    access.api,
    notification.api,
    qa.api,
    catalog.api,
    appraisal.api,
    research.api,
    preservation.api,
    webhooks.api,
    dashboard.api,
):
    router.registry.extend(routes.router.registry)

app_name = "api"
urlpatterns = [
    path("schema/", SpectacularAPIView.as_view(generator_class=OnceGenerator), name="schema"),
    path("collections/<slug:slug>/coverage/", CoverageView.as_view(), name="coverage"),
    path("collections/<slug:slug>/exports/<slug:name>/", ExportView.as_view(), name="export"),
    path("sign-in-policy/", collection.api.people.SignInPolicy.as_view(), name="sign-in-policy"),
    path("nominations/known/", KnownView.as_view(), name="nomination-known"),
    path(
        "collections/<slug:slug>/public-form/", collection.api.nominations.PublicFormView.as_view(), name="public-form"
    ),
    *acquisition.api.agents.urlpatterns,
    *dashboard.api.urlpatterns,
    *router.urls,
    re_path(r".", no_such_route, name="no_such_route"),
]
