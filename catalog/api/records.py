import django_filters
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticatedOrReadOnly
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from catalog import records
from catalog.description import description_of
from catalog.filters import RecordFilters
from catalog.models import Record
from catalog.mods import mods_document
from catalog.views.record import readable_records
from collection.models import Collection
from collection.permissions import Ability, collection_for, require, signed_in


class RecordSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="site.collection.slug")
    name = serializers.CharField(source="site.producer.name")
    active_site = serializers.CharField(source="site.url")
    identifier = serializers.SerializerMethodField()

    class Meta:
        model = Record
        fields = [
            *("id", "identifier", "site", "collection", "state", "title", "alternative_title", "name", "abstract"),
            *("language", "active_site", "updated_at"),
        ]

    def get_identifier(self, record: Record) -> str:
        return settings.APP_URL + record.get_absolute_url()


class PublicationSerializer(serializers.Serializer):
    published = serializers.IntegerField()
    open = serializers.IntegerField()
    closed = serializers.DictField(child=serializers.IntegerField(), help_text="How many sites, by reason.")


class Records(viewsets.ReadOnlyModelViewSet):
    """Published records need no token."""

    class Filters(RecordFilters):
        collection = django_filters.CharFilter("site__collection__slug")
        site = django_filters.NumberFilter("site_id")

    serializer_class = RecordSerializer
    filterset_class = Filters
    permission_classes = [IsAuthenticatedOrReadOnly]

    def get_queryset(self) -> QuerySet[Record]:
        return readable_records(self.request).order_by("pk")

    @extend_schema(responses={(200, "application/xml"): OpenApiTypes.STR})
    @action(detail=True)
    def mods(self, request: Request, pk: str) -> HttpResponse:
        return HttpResponse(mods_document(description_of(self.get_object())), content_type="application/xml")

    @extend_schema(request=None, responses=PublicationSerializer)
    @action(methods=["post"], detail=True)
    def publish(self, request: Request, pk: str) -> Response:
        """Publish one record. The public sees it once its collection is launched."""
        collection = self.get_object().site.collection
        require(request.user, Ability.CATALOGUE, collection)
        result = records.publish(collection, Record.objects.filter(pk=pk), signed_in(request), launching=False)
        return Response(PublicationSerializer(result).data)


class Publishing(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    lookup_field = "slug"

    @extend_schema(request=None, responses=PublicationSerializer)
    @action(methods=["post"], detail=True)
    def publish(self, request: Request, slug: str) -> Response:
        """Publish every draft record, and launch the collection."""
        collection = collection_for(request.user, Ability.MANAGE, slug)
        return Response(PublicationSerializer(records.publish_collection(collection, signed_in(request))).data)


router = SimpleRouter()
router.register("records", Records, basename="record")
router.register("collections", Publishing, basename="publishing")
