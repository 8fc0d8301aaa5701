"""Sites' permissions, and collections' policies and launches."""

from functools import partial
from typing import Any

import django_filters
from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from access.filters import ReadinessFilters
from access.models import Level, Permission, PolicyDetails
from access.policy import launches, permissions
from access.policy.effects import do_and_report
from access.policy.explanations import standing_of, with_standing
from collection.api.base import CollectionBound
from collection.api.references import named_type
from collection.models import Collection, Site
from collection.permissions import Ability, collection_for, home_if_allowed, require, signed_in
from collection.schema.values import Schema
from collection.sites.listings import require_home
from core.api.serializers import checked, last_change


class LevelField(serializers.ChoiceField):
    """A level by its name: staff, reading-room or public."""

    NAMES = {level.name.lower().replace("_", "-"): level for level in Level}

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(list(self.NAMES), **kwargs)

    def to_representation(self, value: Any) -> str:
        return list(self.NAMES)[value] if isinstance(value, int) else value

    def to_internal_value(self, data: Any) -> Any:
        return self.NAMES[super().to_internal_value(data)]


class StandingSerializer(serializers.Serializer):
    # For rows from access.policy.explanations.

    level = LevelField(read_only=True)
    held_back_by = serializers.SerializerMethodField()

    def get_held_back_by(self, row: Any) -> list[str]:
        return [reason.value for reason in standing_of(row).reasons]


class PermissionSerializer(serializers.ModelSerializer):
    override = LevelField(allow_null=True, required=False)
    staff_embargo_until = serializers.DateField(source="embargo_until", read_only=True, allow_null=True)

    class Meta:
        model = Permission
        fields = [
            "noticed_on",
            "answer",
            "answered_on",
            "source",
            *Permission.EMBARGO_FIELDS,
            "staff_embargo_until",
            "owner_embargo_until",
            "override",
            "override_reason",
        ]
        extra_kwargs = {
            "embargo_until": {"help_text": "Sets the staff's day. Reads as the later of that and the owner's."}
        }

    def to_representation(self, instance: Any) -> dict[str, Any]:
        latest = instance.latest_embargo_until
        return super().to_representation(instance) | {"embargo_until": latest and latest.isoformat()}


class SiteAccessSerializer(StandingSerializer, PermissionSerializer):
    site = serializers.IntegerField(source="pk", read_only=True)
    changed_at = serializers.DateTimeField(source="last_change", read_only=True)

    class Meta(PermissionSerializer.Meta):
        fields = ["site", "level", "held_back_by", *PermissionSerializer.Meta.fields, "changed_at"]

    def to_representation(self, instance: Any) -> dict[str, Any]:
        permission = getattr(instance, "permission", None) or Permission()
        standing = StandingSerializer(instance).data
        changed_at = self.fields["changed_at"].to_representation(instance.last_change)
        return {"site": instance.pk, **standing, **PermissionSerializer(permission).data, "changed_at": changed_at}


class Permissions(CollectionBound):
    """Each site's permission, under the site's id."""

    class Filters(ReadinessFilters):
        level = django_filters.TypedChoiceFilter(
            choices=[(name, name) for name in LevelField.NAMES], coerce=LevelField.NAMES.get
        )

    queryset = Site.objects.select_related("permission")
    serializer_class = SiteAccessSerializer
    filterset_class = Filters

    def get_queryset(self) -> QuerySet[Site]:
        deciding = ("permission", "collection", "collection__policy_details", "producer__type")
        changes = last_change(*(f"{path}__changed_at" for path in deciding))
        return with_standing(super().get_queryset()).annotate(last_change=changes)

    def filter_queryset(self, sites: QuerySet[Any, Any]) -> QuerySet[Any, Any]:
        return super().filter_queryset(sites.filter(listing_of=None) if self.action == "list" else sites)

    def get_object(self) -> Site:
        """A listing's id stands for its home's, where access is decided."""
        site = super().get_object()
        if not site.listing_of_id:
            return site
        home = home_if_allowed(self.request.user, Ability.VIEW, site)
        require_home(home)
        return self.get_queryset().get(pk=home.pk)

    @extend_schema(request=PermissionSerializer)
    @transaction.atomic
    def partial_update(self, request: Request, pk: str) -> Response:
        """Record a notice, an answer or an embargo. Only a curator may set the override."""
        site = self.object_for(Ability.CURATE)
        actor = signed_in(request)
        changes = checked(PermissionSerializer, request, partial=True)
        ids = [site.pk]
        old = permissions.locked_permission_of(site)
        if changes.get("answer", old.answer) != old.answer:
            changes = {"answered_on": None, "source": ""} | changes
        new = vars(old) | changes
        if "override" in changes or "override_reason" in changes:
            require(actor, Ability.MANAGE, site.collection)
            permissions.set_override(ids, new["override"], new["override_reason"], actor)
        permissions.record_notice(ids, new["noticed_on"], actor)
        permissions.record_answer(ids, new["answer"], actor, source=new["source"], on=new["answered_on"])
        permissions.set_embargo(ids, actor, **{name.removeprefix("embargo_"): new[name] for name in old.EMBARGO_FIELDS})
        permissions.set_owner_embargo(ids, new["owner_embargo_until"], actor)
        return Response(SiteAccessSerializer(self.get_queryset().get(pk=site.pk)).data)


class PolicySerializer(serializers.ModelSerializer):
    policy = serializers.ChoiceField(Collection.Policy.choices, source="collection.policy")
    launched_at = serializers.DateTimeField(source="collection.launched_at", read_only=True, allow_null=True)
    launched_producer_types = serializers.SerializerMethodField()

    class Meta:
        model = PolicyDetails
        fields = [
            *("policy", "notice_days", "capture_needs_permission", *PolicyDetails.EMBARGO_FIELDS),
            *("launched_at", "launched_producer_types"),
        ]

    def get_launched_producer_types(self, details: PolicyDetails) -> list[str]:
        return list(details.collection.producer_types.exclude(launched_at=None).values_list("slug", flat=True))


class EffectsSerializer(serializers.Serializer):
    sites_opened = serializers.ListField(child=serializers.IntegerField(), help_text="To the public or reading room.")
    sites_closed = serializers.ListField(child=serializers.IntegerField())


class ChangedPolicySerializer(EffectsSerializer, PolicySerializer):
    class Meta(PolicySerializer.Meta):
        fields = [*PolicySerializer.Meta.fields, "sites_opened", "sites_closed"]


class LaunchSerializer(serializers.Serializer):
    producer_type = serializers.SlugField(required=False, help_text="Leave it out for the whole collection.")
    dark = serializers.BooleanField(default=False, help_text="Set it to undo the launch.")


class Policies(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    serializer_class = PolicySerializer
    lookup_field = "slug"

    @extend_schema(methods=["PATCH"], responses=ChangedPolicySerializer)
    @action(methods=["get", "patch"], detail=True)
    def policy(self, request: Request, slug: str) -> Response:
        """Read or change the collection's access policy, with its details."""
        is_change = request.method == "PATCH"
        collection = collection_for(request.user, Ability.MANAGE if is_change else Ability.VIEW, slug)
        effects = {}
        if is_change:
            given = checked(PolicySerializer, request, partial=True)
            policy = given.pop("collection", {}).get("policy", collection.policy)
            change = partial(permissions.set_policy, collection, signed_in(request), policy, **given)
            effects = do_and_report(change, collection.sites.all())
        return Response(PolicySerializer(permissions.details_of(collection)).data | effects)

    @extend_schema(request=LaunchSerializer, responses=ChangedPolicySerializer)
    @action(methods=["post"], detail=True)
    def launch(self, request: Request, slug: str) -> Response:
        """Launch the collection or one producer type. It publishes no draft."""
        collection = collection_for(request.user, Ability.MANAGE, slug)
        given = checked(LaunchSerializer, request)
        kind = named_type(Schema(collection), given.get("producer_type"))
        change = launches.undo_launch if given["dark"] else launches.launch
        effects = do_and_report(partial(change, collection, signed_in(request), kind), collection.sites.all())
        return Response(PolicySerializer(permissions.details_of(collection)).data | effects)
