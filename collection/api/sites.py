import django_filters
from rest_framework import serializers
from rest_framework.routers import SimpleRouter

from collection.api.conventions import CollectionBound
from collection.filters import SiteFilters
from collection.models import Site


class SiteSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="collection.slug")
    name = serializers.CharField(source="producer.name")
    producer_type = serializers.CharField(source="producer.type.slug", allow_null=True)

    class Meta:
        model = Site
        fields = ["id", "collection", "url", "name", "producer_type", "state", "published_at", "updated_at"]


class Sites(CollectionBound):
    class Filters(SiteFilters):
        collection = django_filters.CharFilter("collection__slug")

    queryset = Site.objects.select_related("collection", "producer__type")
    serializer_class = SiteSerializer
    filterset_class = Filters


router = SimpleRouter()
router.register("sites", Sites)
