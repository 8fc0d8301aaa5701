from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Coalesce
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, permissions, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from collection.accounts import invitations, passwords, people
from collection.api.base import CollectionBound, KnownCollection
from collection.forms.people import PeopleFilters
from collection.models import Invitation, Role
from collection.permissions import Ability, require, signed_in
from core.api.filters import filters_for
from core.api.serializers import ItemSerializer, checked


class IsAdministrator(permissions.BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return request.user.is_superuser


class PersonSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="get_full_name", read_only=True)
    is_administrator = serializers.BooleanField(source="is_superuser")
    changed_at = serializers.DateTimeField(read_only=True)

    class Meta:
        model = User
        fields = ["id", "username", "name", "email", "is_active", "is_administrator", "last_login", "changed_at"]
        read_only_fields = ["username", "email", "last_login"]


class PasswordLinkSerializer(serializers.Serializer):
    link = serializers.URLField()


class People(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """For administrators. People join by invitation, and are deactivated rather than deleted."""

    queryset = User.objects.annotate(changed_at=Coalesce("stamp__changed_at", "date_joined")).order_by("pk")
    serializer_class = PersonSerializer
    permission_classes = [IsAdministrator]
    filterset_class = PeopleFilters
    http_method_names = ["get", "head", "options", "patch", "post"]

    @transaction.atomic
    def perform_update(self, serializer: BaseSerializer) -> None:
        for name, change in (("is_active", people.set_active), ("is_superuser", people.set_administrator)):
            if name in serializer.validated_data:
                change(serializer.instance, serializer.validated_data[name])  # type: ignore[arg-type]
        serializer.instance = self.get_object()  # with its new time of change

    @extend_schema(request=None, responses=PasswordLinkSerializer)
    @action(detail=True, methods=["post"], url_path="password-link")
    def password_link(self, request: Request, pk: str) -> Response:
        """Make a link with which the person can choose a new password. It is not mailed."""
        return Response({"link": passwords.reset_link(self.get_object())})


class RoleSerializer(ItemSerializer):
    collection = KnownCollection()
    user: Any = serializers.SlugRelatedField("username", queryset=User.objects.filter(is_active=True))

    class Meta:
        model = Role
        fields = ["id", "collection", "user", "name"]
        validators: list[Any] = []  # giving a role twice is harmless


class Roles(mixins.CreateModelMixin, mixins.DestroyModelMixin, CollectionBound):
    queryset = Role.objects.select_related("collection", "user")
    serializer_class = RoleSerializer
    ability = Ability.MANAGE
    filterset_class = filters_for(Role, "name", user="user__username")

    def perform_create(self, serializer: BaseSerializer) -> None:
        given = serializer.validated_data
        require(self.request.user, Ability.MANAGE, given["collection"])
        people.add_roles(given["user"], given["collection"], [given["name"]])
        serializer.instance = Role.objects.get(**given)


class InvitationSerializer(ItemSerializer):
    collection = KnownCollection(required=False, allow_null=True)
    roles = serializers.ListField(child=serializers.ChoiceField(Role.Name.choices), required=False, max_length=20)

    class Meta:
        model = Invitation
        fields = ["id", "email", "collection", "roles", "is_administrator", "expires_at"]


class InvitedSerializer(serializers.Serializer):
    invitation = InvitationSerializer()
    link = serializers.URLField(help_text="Shown only here. Hand it over if `mailed` is false.")
    mailed = serializers.BooleanField()


class Invitations(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Invitations that have not been accepted yet. For administrators."""

    queryset = Invitation.objects.select_related("collection").order_by("pk")
    serializer_class = InvitationSerializer
    permission_classes = [IsAdministrator]
    filterset_class = filters_for(Invitation, "email")
    collection_path = "collection"

    @extend_schema(responses={201: InvitedSerializer})
    def create(self, request: Request) -> Response:
        invited = invitations.invite(actor=signed_in(request), **checked(InvitationSerializer, request))
        return Response(InvitedSerializer(invited).data, status.HTTP_201_CREATED)
