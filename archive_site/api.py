"""/api/v1/: each app's routes under one root."""

from django.urls import path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.routers import DefaultRouter

import acquisition.api
import catalog.api
import collection.api.routes

router = DefaultRouter()
router.include_format_suffixes = False
for routes in (collection.api.routes, acquisition.api, catalog.api):
    router.registry.extend(routes.router.registry)

app_name = "api"
urlpatterns = [path("schema/", SpectacularAPIView.as_view(), name="schema"), *router.urls]
