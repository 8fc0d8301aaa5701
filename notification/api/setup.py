"""A collection's outcomes, letters, settings and blanket permissions."""

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import CollectionBound, KnownCollection
from collection.models import Collection
from collection.permissions import Ability, collection_for, require, signed_in
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer, checked
from core.languages.catalogues import archives_language
from notification.filters import BlanketFilters
from notification.models import Blanket, Letter, LetterKind, NoticeSettings
from notification.outgoing import letters
from notification.outgoing.languages import check_language
from notification.outgoing.reminders import CHANGEABLE, change_settings
from notification.preferences import settings_of
from notification.responses import blankets, outcomes


class NoticeSettingsSerializer(serializers.ModelSerializer):
    class Meta:
        model = NoticeSettings
        fields = CHANGEABLE


class LetterSerializer(serializers.ModelSerializer):
    class Meta:
        model = Letter
        fields = ["language", "subject", "text"]
        read_only_fields = ["language"]


class TallySerializer(serializers.Serializer):
    producer_type = serializers.CharField(source="producer_type.slug", allow_null=True)
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="Sites, by their outcome.")


class Arrangements(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    serializer_class = NoticeSettingsSerializer
    lookup_field = "slug"

    @lists(TallySerializer)
    @action(detail=True, url_path="notice-outcomes")
    def outcomes(self, request: Request, slug: str) -> Response:
        """Count a collection's sites by producer type and outcome, as the dashboard does."""
        tallies = outcomes.tallies(collection_for(request.user, Ability.VIEW, slug))
        return listed(request, tallies, TallySerializer)

    @action(methods=["get", "patch"], detail=True, url_path="notice-settings", url_name="settings")
    def notice_settings(self, request: Request, slug: str) -> Response:
        is_change = request.method == "PATCH"
        collection = collection_for(request.user, Ability.MANAGE if is_change else Ability.VIEW, slug)
        if is_change:
            change_settings(collection, signed_in(request), **checked(NoticeSettingsSerializer, request, partial=True))
        return Response(NoticeSettingsSerializer(settings_of(collection)).data)

    @extend_schema(
        parameters=[
            OpenApiParameter("kind", location=OpenApiParameter.PATH, enum=LetterKind.values),
            OpenApiParameter("language", description="Such as fr. By default it is the archive's."),
        ]
    )
    @action(
        methods=["get", "put", "delete"],
        detail=True,
        url_path=f"letters/(?P<kind>{'|'.join(LetterKind.values)})",
        serializer_class=LetterSerializer,
    )
    def letter(self, request: Request, slug: str, kind: str) -> Response:
        """Read or replace a letter's wording. DELETE restores the standard wording."""
        collection = collection_for(request.user, Ability.CURATE, slug)
        language = request.query_params.get("language") or archives_language()
        check_language(language)
        if request.method == "PUT":
            letters.save_letter(collection, kind, language=language, **checked(LetterSerializer, request))
        elif request.method == "DELETE":
            letters.restore_letter(collection, kind, language)
            return Response(status=status.HTTP_204_NO_CONTENT)
        return Response(LetterSerializer(letters.letter_of(collection, kind, language)).data)


class BlanketSerializer(ItemSerializer):
    collection = KnownCollection()

    class Meta:
        model = Blanket
        fields = ["id", "collection", "domain", "answer", "source", "created_at", "withdrawn_at"]
        read_only_fields = ["created_at", "withdrawn_at"]
        validators: list[object] = []  # `add_blanket` compares domains, once it has tidied them


class Blankets(CollectionBound):
    ability = Ability.CURATE
    queryset = Blanket.objects.select_related("collection")
    serializer_class = BlanketSerializer
    filterset_class = BlanketFilters

    def create(self, request: Request) -> Response:
        given = checked(BlanketSerializer, request)
        require(request.user, Ability.CURATE, given["collection"])
        blanket = blankets.add_blanket(actor=signed_in(request), **given)
        return Response(self.get_serializer(blanket).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def withdraw(self, request: Request, pk: str) -> Response:
        blankets.withdraw(Blanket.objects.filter(pk=self.get_object().pk), signed_in(request))
        return self.retrieve(request)
