from typing import Any

import django_filters
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import F, QuerySet
from django.http.response import HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.decision import PUBLIC, Viewer, enterable_captures
from access.policy.listings import shown_in
from access.policy.viewers import staff_viewer
from access.usage_stats import count_partners_download
from acquisition.models import Capture
from collection.api.base import KnownCollection
from collection.audit.log import from_collection
from collection.permissions import Ability, abilities, collections_for, signed_in
from core.api.errors import Conflict
from core.api.pagination import listed, lists
from core.api.serializers import Id, ItemSerializer, checked
from core.web.ranges import resumable
from preservation.models.packages import MappedPage, Package
from preservation.packages import orders
from preservation.structure import page_maps
from preservation.views.packages import PackageFilters
from preservation.views.structure import mets_response


class PackageSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    filename = serializers.CharField(source="__str__")
    kept_until = serializers.DateTimeField(allow_null=True)
    download = serializers.SerializerMethodField()

    class Meta:
        model = Package
        fields = [
            *("id", "collection", "site", "capture", "format", "for_partners", "requested_at", "state", "percent"),
            *("message", "capture_count", "filename", "size", "sha256", "kept_until", "download"),
        ]

    def get_download(self, package: Package) -> str | None:
        is_ready = package.state == Package.State.FINISHED
        return settings.APP_URL + reverse("api:package-download", args=[package.pk]) if is_ready else None


class PackageOrderSerializer(serializers.Serializer):
    collection = KnownCollection()
    format = serializers.ChoiceField(Package.Format.choices)
    site = Id(required=False, allow_null=True)
    capture = Id(required=False, allow_null=True)
    for_partners = serializers.BooleanField(default=False, help_text="Always so when a partner asks.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        """Find the site or capture. A partner gets the same answer for what is closed as for what does not exist."""
        collection, user = given["collection"], self.context["request"].user
        is_staff = Ability.VIEW in abilities(user, collection)
        viewer = Viewer(staff_of=frozenset([collection.pk])) if is_staff else PUBLIC
        captures = enterable_captures(viewer).filter(shown_in(collection, viewer, "site__"))
        if given.get("site"):
            listing = collection.sites.filter(pk=given["site"])
            given["site"] = listing.values_list("listing_of", flat=True).first() or given["site"]
        found = None
        for name, field in (("site", "site"), ("capture", "pk")):
            if given.get(name):
                captures = captures.filter(**{field: given[name]})
                if not (found := captures.first()):
                    raise serializers.ValidationError({name: _("The collection has no such capture for you to take.")})
        parts = {"site": found and found.site, "capture": found if given.get("capture") else None}
        return given | parts | {"for_partners": given["for_partners"] or not is_staff}


class Packages(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """WACZ files, bags and METS. Staff see their collections'; a partner sees their own."""

    class Filters(PackageFilters):
        kind = None  # the API's name for it is the item's own
        format = django_filters.ChoiceFilter(choices=Package.Format.choices)

    queryset = Package.objects.none()
    serializer_class, collection_path = PackageSerializer, "collection"
    filterset_class = Filters

    def get_queryset(self) -> QuerySet[Package]:
        return orders.packages_for(self.request.user).order_by("pk")

    @extend_schema(request=PackageOrderSerializer, responses={202: PackageSerializer})
    def create(self, request: Request) -> Response:
        """Ask a worker for a package of a collection, site or capture. Read it until `download` has an address."""
        given = checked(PackageOrderSerializer, request)
        package = orders.request_package(given.pop("collection"), given.pop("format"), signed_in(request), **given)
        return Response(PackageSerializer(package).data, status.HTTP_202_ACCEPTED)

    def perform_destroy(self, package: Package) -> None:
        orders.delete_package(package)

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY, 409: OpenApiTypes.OBJECT})
    @action(detail=True)
    def download(self, request: Request, pk: str) -> HttpResponseBase:
        """Download the package, or a `Range` of it. A package that is not ready, or has been withdrawn, gives 409."""
        package = self.get_object()
        try:
            file = orders.open_package(package)
            count_partners_download(request, package.site or package.collection)
            response = resumable(request, file, str(package), package.size or 0, package.sha256)
            return from_collection(response, package.collection)
        except ValidationError as error:
            raise Conflict(" ".join(error.messages), "not-ready") from None


class MappedPageSerializer(ItemSerializer):
    id = serializers.IntegerField(source="pk")
    url = serializers.CharField(source="resource.url")
    requisites = serializers.ListField(child=serializers.IntegerField(), source="lists.requisites")
    links = serializers.ListField(child=serializers.IntegerField(), source="lists.links")
    missing = serializers.ListField(child=serializers.CharField(), source="lists.missing")
    changed_at = serializers.DateTimeField()

    class Meta:
        model = MappedPage
        fields = [
            *("id", "url", "title", "depth", "requisite_count", "missing_count", "link_count", "inbound_count"),
            *("requisites", "missing", "links"),
        ]


class Structures(viewsets.GenericViewSet):
    """The structure of a finished capture, by its id."""

    queryset = Capture.objects.none()
    serializer_class = MappedPageSerializer

    def get_queryset(self) -> QuerySet[Capture]:
        own = collections_for(self.request.user, Ability.VIEW)
        return enterable_captures(staff_viewer(self.request.user)).filter(site__collection__in=own)

    @lists(MappedPageSerializer, responses={200: MappedPageSerializer(many=True), 202: None})
    @action(detail=True)
    def pages(self, request: Request, pk: str) -> Response:
        """List the capture's pages, the nearest to its entry page first. Gives 202 while a worker is reading them."""
        if (pages := page_maps.pages_of(self.get_object())) is None:
            return Response(status=status.HTTP_202_ACCEPTED, headers={"Retry-After": "5"})
        pages = pages.annotate(changed_at=F("map__made_at")).order_by("position", "pk")
        return listed(request, pages, MappedPageSerializer)

    @extend_schema(responses={(200, "application/mets+xml"): OpenApiTypes.BINARY})
    @action(detail=True)
    def mets(self, request: Request, pk: str) -> HttpResponseBase:
        """Download the capture's METS."""
        return mets_response(self.get_object())
