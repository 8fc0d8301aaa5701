import django_filters
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from acquisition.captures import capture_now
from acquisition.filters import CaptureFilters
from acquisition.models import Capture
from collection.api.conventions import CollectionBound, VisibleSite
from collection.models import Site
from collection.permissions import Ability, require, signed_in


class CaptureSerializer(serializers.ModelSerializer):
    class Meta:
        model = Capture
        fields = [
            *("id", "site", "state", "message", "requested_at", "started_at", "finished_at", "captured_at"),
            *("entry_url", "url_count", "byte_count", "error_count", "queued_count", "crawl_settings"),
        ]


class CaptureNowSerializer(serializers.Serializer):
    site = VisibleSite()


class Captures(CollectionBound):
    class Filters(CaptureFilters):
        collection = django_filters.CharFilter("site__collection__slug")
        site = django_filters.NumberFilter("site_id")

    queryset = Capture.objects.all()
    serializer_class = CaptureSerializer
    filterset_class = Filters
    collection_path = "site__collection"

    @extend_schema(request=CaptureNowSerializer, responses={202: CaptureSerializer})
    def create(self, request: Request) -> Response:
        """Capture an approved site now. If a capture of it is under way, that one is returned."""
        (given := CaptureNowSerializer(data=request.data, context={"request": request})).is_valid(raise_exception=True)
        site = given.validated_data["site"]
        require(request.user, Ability.CAPTURE, site.collection)
        if not (ids := capture_now(Site.objects.filter(pk=site.pk), signed_in(request))):
            raise ValidationError({"site": _("Approve the site before capturing it.")})
        return Response(CaptureSerializer(Capture.objects.get(pk=ids[0])).data, status.HTTP_202_ACCEPTED)


router = SimpleRouter()
router.register("captures", Captures)
