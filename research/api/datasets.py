from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from access.models import Audience
from access.policy.permissions import details_of, set_dataset_audience
from collection.models import Collection
from collection.permissions import Ability, collection_for, signed_in
from core.api.errors import Conflict
from core.api.filters import filters_for
from core.api.serializers import ItemSerializer, checked
from research.datasets import orders
from research.datasets.limits import BusyError
from research.datasets.subjects import MAX_QUERY, offered_to, subject_of
from research.models import Dataset
from research.views.datasets import download_of

RETRY_SECONDS = 300


class DatasetColumnSerializer(serializers.Serializer):
    name = serializers.CharField()
    type = serializers.CharField(help_text="text, integer, number or time.")
    description = serializers.CharField()


class DatasetSerializer(ItemSerializer):
    collections: serializers.Field = serializers.SlugRelatedField("slug", many=True, read_only=True)
    filename = serializers.CharField(source="name")
    columns = DatasetColumnSerializer(many=True)
    kept_until = serializers.DateTimeField(allow_null=True)
    page = serializers.SerializerMethodField()
    download = serializers.SerializerMethodField()

    class Meta:
        model = Dataset
        fields = [
            *("key", "kind", "format", "collections", "search", "sites", "requested_at", "state", "percent"),
            *("message", "ended_at", "filename", "size", "sha256", "row_count", "unread_count", "columns"),
            *("kept_until", "page", "download"),
        ]

    def get_page(self, dataset: Dataset) -> str:
        return settings.APP_URL + dataset.get_absolute_url()

    def get_download(self, dataset: Dataset) -> str | None:
        is_ready = dataset.state == Dataset.State.FINISHED
        return settings.APP_URL + reverse("api:dataset-download", args=[dataset.key]) if is_ready else None


class DatasetOrderSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(Dataset.Kind.choices)
    format = serializers.ChoiceField(Dataset.Format.choices, default=Dataset.Format.CSV)
    collection = serializers.SlugField(required=False, help_text="Leave it out for all that offer you datasets.")
    search = serializers.CharField(
        default="", allow_blank=True, max_length=MAX_QUERY, help_text="A search of pages, such as q=school&since=2026."
    )
    sites = serializers.CharField(
        default="", allow_blank=True, max_length=MAX_QUERY, help_text="Or a drill search, such as type=candidate."
    )


class Datasets(viewsets.ReadOnlyModelViewSet):
    """Text, links, changes and lists of files, with only what the public may see. The list has those you asked for."""

    queryset = Dataset.objects.none()
    serializer_class = DatasetSerializer
    filterset_class = filters_for(Dataset, "kind", "format", "state")
    permission_classes = [AllowAny]  # where a collection offers them to everyone
    lookup_field = "key"
    lookup_value_regex = "[0-9a-f]{1,32}"

    def get_queryset(self) -> QuerySet[Dataset]:
        datasets = orders.datasets_for(self.request.user)
        if self.action == "list":
            datasets = datasets.filter(listed_for=self.request.user.pk or 0)
            orders.review(datasets)
        return datasets.prefetch_related("collections").order_by("pk")

    def get_object(self) -> Dataset:
        return orders.reviewed(super().get_object())

    @extend_schema(request=DatasetOrderSerializer, responses={202: DatasetSerializer})
    def create(self, request: Request) -> Response:
        """Ask a worker for a dataset of a collection or a search. Read it until `download` has an address."""
        given = checked(DatasetOrderSerializer, request)
        offered = offered_to(request.user)
        if "collection" in given:
            offered = offered.filter(slug=given["collection"])
        if not offered:
            self.permission_denied(request, _("No such collection offers you datasets."))
        subject = subject_of(offered, given["search"], given["sites"])
        try:
            dataset = orders.request_dataset(subject, given["kind"], given["format"], request.user)
        except BusyError as error:
            raise exceptions.Throttled(RETRY_SECONDS, " ".join(error.messages)) from None
        return Response(DatasetSerializer(dataset).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY, 409: OpenApiTypes.OBJECT})
    @action(detail=True)
    def download(self, request: Request, key: str) -> HttpResponseBase:
        """Download the dataset, or a `Range` of it. One that is not ready, or has been withdrawn, gives 409."""
        try:
            return download_of(request, self.get_object())
        except ValidationError as error:
            raise Conflict(" ".join(error.messages), "not-ready") from None


class DatasetSettingsSerializer(serializers.Serializer):
    audience = serializers.ChoiceField(Audience.choices, source="datasets")


class DatasetSettings(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    serializer_class = DatasetSettingsSerializer
    lookup_field = "slug"

    @action(detail=True, url_path="dataset-settings", url_name="settings")
    def read(self, request: Request, slug: str) -> Response:
        """Read who may download the collection's datasets."""
        return Response(DatasetSettingsSerializer(details_of(collection_for(request.user, Ability.VIEW, slug))).data)

    @read.mapping.put
    def change(self, request: Request, slug: str) -> Response:
        """Say who may download the collection's datasets."""
        collection = collection_for(request.user, Ability.MANAGE, slug)
        set_dataset_audience(collection, signed_in(request), checked(DatasetSettingsSerializer, request)["datasets"])
        return self.read(request, slug)
