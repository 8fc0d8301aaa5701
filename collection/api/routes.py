import django_filters
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter
from rest_framework.serializers import BaseSerializer

from collection import nominations
from collection.api import serializers
from collection.api.conventions import CollectionBound
from collection.filters import NominationFilters, SiteFilters
from collection.lifecycle import create_collection
from collection.models import Collection, Nomination, Site
from collection.permissions import Ability, collections_for, require, require_administrator, signed_in
from collection.seedlists.importing import import_seeds


class Collections(mixins.CreateModelMixin, CollectionBound):
    queryset = Collection.objects.prefetch_related("producer_types")
    serializer_class = serializers.CollectionSerializer
    ability, collection_path, lookup_field = Ability.KNOW, "pk", "slug"
    filterset_fields = ["policy"]

    def create(self, request: Request, *args: object, **kwargs: object) -> Response:
        require_administrator(request.user)
        return super().create(request)

    def perform_create(self, serializer: BaseSerializer) -> None:
        serializer.instance = create_collection(**serializer.validated_data)

    @extend_schema(request=serializers.SeedListSerializer, responses=serializers.ImportReportSerializer)
    @action(methods=["post"], detail=True, url_path="import", url_name="import", parser_classes=[MultiPartParser])
    def import_list(self, request: Request, slug: str) -> Response:
        """Nominate the sites in an uploaded list."""
        collection = self.object_for(Ability.NOMINATE)
        (given := serializers.SeedListSerializer(data=request.data)).is_valid(raise_exception=True)
        file, approved, dry_run = (given.validated_data[name] for name in ("file", "approve", "dry_run"))
        if approved:
            require(request.user, Ability.DECIDE, collection)
        report = import_seeds(collection, file, file.name, signed_in(request), approved=approved, dry_run=dry_run)
        return Response(report.to_json())


class Sites(CollectionBound):
    class Filters(SiteFilters):
        collection = django_filters.CharFilter("collection__slug")

    queryset = Site.objects.select_related("collection", "producer__type")
    serializer_class = serializers.SiteSerializer
    filterset_class = Filters


class Nominations(CollectionBound):
    class Filters(NominationFilters):
        collection = django_filters.CharFilter("site__collection__slug")

    queryset = Nomination.objects.select_related("site__collection")
    serializer_class = serializers.NominationSerializer
    filterset_class = Filters
    ability, collection_path = Ability.KNOW, "site__collection"

    def get_queryset(self) -> QuerySet[Nomination]:
        """A partner sees only its own."""
        staff = Q(site__collection__in=collections_for(self.request.user, Ability.VIEW))
        return super().get_queryset().filter(staff | Q(nominator=self.request.user.pk))

    @extend_schema(request=serializers.ProposalSerializer, responses={201: serializers.NominationSerializer})
    def create(self, request: Request) -> Response:
        """Nominate one site."""
        given = serializers.ProposalSerializer(data=request.data, context={"request": request})
        given.is_valid(raise_exception=True)
        collection, proposal = given.validated_data["collection"], given.validated_data["proposal"]
        require(request.user, Ability.NOMINATE, collection)
        nomination = nominations.nominate(collection, proposal, signed_in(request))
        return Response(self.get_serializer(nomination).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def approve(self, request: Request, pk: str) -> Response:
        nomination = self.object_for(Ability.DECIDE)
        nominations.approve(Nomination.objects.filter(pk=nomination.pk), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=serializers.ReasonSerializer)
    @action(methods=["post"], detail=True)
    def reject(self, request: Request, pk: str) -> Response:
        chosen = Nomination.objects.filter(pk=self.object_for(Ability.DECIDE).pk)
        (given := serializers.ReasonSerializer(data=request.data)).is_valid(raise_exception=True)
        nominations.reject(chosen, signed_in(request), given.validated_data["reason"])
        return self.retrieve(request)


router = SimpleRouter()
router.register("collections", Collections)
router.register("sites", Sites)
router.register("nominations", Nominations)
