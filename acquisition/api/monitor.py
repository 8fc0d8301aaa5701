"""Routes that answer with one object, not a list."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.viewsets import ViewSet

from acquisition.api import capture_serializers as shapes
from acquisition.captures import trial_captures
from acquisition.worker import monitor
from core.api.serializers import asked


class _OneObject(api_settings.DEFAULT_SCHEMA_CLASS):  # type: ignore[name-defined]
    def _is_list_view(self, serializer: object = None) -> bool:
        return False


class Monitor(ViewSet):
    schema = _OneObject()

    @extend_schema(responses=shapes.MonitorSnapshot)
    def list(self, request: Request) -> Response:
        """What is under way in the caller's collections, and the archive's workers and free disk."""
        return Response(shapes.MonitorSnapshot(monitor.snapshot(monitor.watched_by(request.user))).data)


class ScopeCheck(ViewSet):
    schema = _OneObject()

    @extend_schema(parameters=[shapes.ScopeQuery], responses=shapes.ScopeVerdict)
    def list(self, request: Request) -> Response:
        """Would a site's profile take this URL, if the front page linked to it?"""
        query = asked(shapes.ScopeQuery, request)
        return Response(trial_captures.check_scope(query["site"], query["url"])._asdict())
