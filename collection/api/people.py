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
from rest_framework.views import APIView

from collection.accounts import groups, identities, invitations, passwords, people, second_factor
from collection.api.base import CollectionBound, KnownCollection
from collection.forms.people import PeopleFilters
from collection.models import GroupRole, Invitation, Role
from collection.permissions import Ability, require, signed_in
from core.api.filters import filters_for
from core.api.serializers import ItemSerializer, checked


class IsAdministrator(permissions.BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return request.user.is_superuser


class PersonSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="get_full_name", read_only=True)
    is_administrator = serializers.BooleanField(source="is_superuser")
    has_second_factor = serializers.SerializerMethodField()
    has_sign_on = serializers.SerializerMethodField()
    changed_at = serializers.DateTimeField(read_only=True)

    class Meta:
        model = User
        fields = [
            *("id", "username", "name", "email", "is_active", "is_administrator"),
            *("has_second_factor", "has_sign_on", "last_login", "changed_at"),
        ]
        read_only_fields = ["username", "email", "last_login"]

    def get_has_second_factor(self, user: User) -> bool:
        return hasattr(user, "second_factor")

    def get_has_sign_on(self, user: User) -> bool:
        return hasattr(user, "identity")


class PasswordLinkSerializer(serializers.Serializer):
    link = serializers.URLField()


class People(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """For administrators. People join by invitation, and are deactivated rather than deleted."""

    queryset = (
        User.objects.select_related("identity", "second_factor")
        .annotate(changed_at=Coalesce("stamp__changed_at", "date_joined"))
        .order_by("pk")
    )
    serializer_class = PersonSerializer
    permission_classes = [IsAdministrator]
    filterset_class = PeopleFilters
    http_method_names = ["get", "head", "options", "patch", "post"]

    @transaction.atomic
    def perform_update(self, serializer: BaseSerializer) -> None:
        for name, change in (("is_active", people.set_active), ("is_superuser", people.set_administrator)):
            # Sending back what was read must not make an administrator by group into one for good.
            held = getattr(serializer.instance, name)
            if serializer.validated_data.get(name, held) != held:
                change(serializer.instance, serializer.validated_data[name])  # type: ignore[arg-type]
        serializer.instance = self.get_object()  # with its new time of change

    @extend_schema(request=None, responses=PasswordLinkSerializer)
    @action(detail=True, methods=["post"], url_path="password-link")
    def password_link(self, request: Request, pk: str) -> Response:
        """Make a link with which the person can choose a new password. It is not mailed."""
        return Response({"link": passwords.reset_link(self.get_object())})

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], url_path="reset-second-factor")
    def reset_second_factor(self, request: Request, pk: str) -> Response:
        """Remove the person's second factor. Their password then lets them in, or lets them set up a new one."""
        second_factor.remove(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def disconnect(self, request: Request, pk: str) -> Response:
        """Disconnect the person from single sign-on. They lose the roles that their groups gave."""
        identities.disconnect(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)


class RoleSerializer(ItemSerializer):
    collection = KnownCollection()
    user: Any = serializers.SlugRelatedField("username", queryset=User.objects.filter(is_active=True))

    class Meta:
        model = Role
        fields = ["id", "collection", "user", "name", "from_group"]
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

    def perform_destroy(self, role: Any) -> None:
        people.remove_roles([role])


class GroupRoleSerializer(ItemSerializer):
    collection = KnownCollection(required=False, allow_null=True)

    class Meta:
        model = GroupRole
        fields = ["id", "group", "role", "collection"]


class GroupRoles(mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """The roles that the sign-on provider's groups give. For administrators."""

    queryset = GroupRole.objects.select_related("collection").order_by("pk")
    serializer_class = GroupRoleSerializer
    permission_classes = [IsAdministrator]
    filterset_class = filters_for(GroupRole, "group")
    collection_path = "collection"

    def perform_create(self, serializer: BaseSerializer) -> None:
        serializer.instance = groups.add_group_role(**serializer.validated_data)

    def perform_destroy(self, group_role: Any) -> None:
        groups.remove_group_role(group_role)


class SignInPolicySerializer(serializers.Serializer):
    requires_second_factor = serializers.BooleanField(help_text="Of everyone who signs in with a password.")


class SignInPolicy(APIView):
    permission_classes = [IsAdministrator]
    serializer_class = SignInPolicySerializer

    def get(self, request: Request) -> Response:
        """Read whether a second factor is required."""
        return Response({"requires_second_factor": second_factor.is_required()})

    def put(self, request: Request) -> Response:
        """Require a second factor, or stop requiring it."""
        second_factor.set_required(checked(SignInPolicySerializer, request)["requires_second_factor"])
        return self.get(request)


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

    def perform_destroy(self, invitation: Any) -> None:
        invitations.withdraw(invitation)
