"""Archive now, and its unlisted links."""

from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from access.filters import LinkFilters
from access.models import UnlistedLink
from access.policy import unlisted_links
from collection.api.base import CollectionBound, KnownCollection
from collection.permissions import Ability, require, signed_in
from core.api.serializers import Id, ItemSerializer, checked
from dashboard.archive_now import batches
from dashboard.archive_now.pasted import MAX_ADDRESSES, read_addresses
from dashboard.archive_now.progress import Entry, State, entries_of


class SharedPageSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="page.pk")
    url = serializers.CharField(source="page.url", help_text="Empty where the text was no address.")
    state = serializers.CharField(help_text=f"One of: {', '.join(State.values)}.")
    why = serializers.CharField(help_text="Why it was left out, failed or is closed.")
    is_one_page = serializers.BooleanField(help_text="False for a whole site.")
    site = serializers.SerializerMethodField()
    capture = serializers.SerializerMethodField()
    replay_url = serializers.CharField(help_text="An unlisted link to this capture, once it is open.")

    def get_site(self, entry: Entry) -> int | None:
        return entry.page.site_id if entry.is_own else None

    def get_capture(self, entry: Entry) -> int | None:
        return entry.page.capture_id if entry.is_own else None


class UnlistedLinkSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    link = serializers.CharField(source="address", help_text="Whoever has this can see the captures.")

    class Meta:
        model = UnlistedLink
        fields = ["id", "collection", "link", "created_at", "revoked_at"]


class WholeLinkSerializer(UnlistedLinkSerializer):
    pages = serializers.SerializerMethodField()

    class Meta(UnlistedLinkSerializer.Meta):
        fields = [*UnlistedLinkSerializer.Meta.fields, "pages"]

    @extend_schema_field(SharedPageSerializer(many=True))
    def get_pages(self, link: UnlistedLink) -> Any:
        return SharedPageSerializer(entries_of(link, self.context["request"].user), many=True).data


class ArchiveNowSerializer(serializers.Serializer):
    urls = serializers.ListField(child=serializers.CharField(allow_blank=True), max_length=MAX_ADDRESSES)
    collection = KnownCollection(required=False, help_text="For new sites. Without it, the one that the form offers.")


class PageChoiceSerializer(serializers.Serializer):
    page = Id(help_text="The id of one of the link's pages.")


class UnlistedLinks(CollectionBound):
    queryset = UnlistedLink.objects.select_related("collection")
    ability = Ability.DECIDE
    filterset_class = LinkFilters

    def get_serializer_class(self) -> type[UnlistedLinkSerializer]:
        return UnlistedLinkSerializer if self.action == "list" else WholeLinkSerializer

    @extend_schema(request=ArchiveNowSerializer, responses={201: WholeLinkSerializer})
    def create(self, request: Request) -> Response:
        """Archive pages now, and get an unlisted link to them. A repeat within five minutes gets the same link."""
        user = signed_in(request)
        given = checked(ArchiveNowSerializer, request)
        if "collection" in given:
            require(user, Ability.DECIDE, given["collection"])
        elif not (user.is_superuser or batches.usable_by(user).exists()):
            raise PermissionDenied
        try:
            pasted = read_addresses("\n".join(given["urls"]))
        except ValidationError as error:
            raise ValidationError({"urls": error.messages}) from None
        link = batches.archive_now(pasted, given.get("collection"), user)
        return Response(self.get_serializer(link).data, status.HTTP_201_CREATED)

    @extend_schema(request=PageChoiceSerializer)
    @action(methods=["post"], detail=True)
    def widen(self, request: Request, pk: str) -> Response:
        """Capture the whole site that one of a link's pages belongs to. It joins the link."""
        link = self.get_object()
        page = get_object_or_404(link.pages, pk=checked(PageChoiceSerializer, request)["page"])
        batches.widen(page, signed_in(request))
        return Response(self.get_serializer(link).data)

    @extend_schema(request=PageChoiceSerializer)
    @action(methods=["post"], detail=True)
    def retry(self, request: Request, pk: str) -> Response:
        """Try again one of a link's pages that failed or was left out."""
        link = self.get_object()
        page = get_object_or_404(link.pages, pk=checked(PageChoiceSerializer, request)["page"])
        batches.try_again(page, signed_in(request))
        return Response(self.get_serializer(link).data)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def revoke(self, request: Request, pk: str) -> Response:
        """Revoke a link for good. Its captures stay."""
        unlisted_links.revoke(UnlistedLink.objects.filter(pk=self.get_object().pk), signed_in(request))
        return Response(self.get_serializer(self.get_object()).data)
