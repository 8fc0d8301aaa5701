from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import KnownCollection
from collection.models import ListedRule
from collection.permissions import Ability, collections_for, require_manager, signed_in
from collection.profiles import rules
from core.api.serializers import ItemSerializer, checked


class ListedRuleSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug", allow_null=True, help_text="Null for the archive's.")

    class Meta:
        model = ListedRule
        fields = ["id", "collection", "action", "kind", "value", "reason", "added_at"]


class NewRulesSerializer(serializers.Serializer):
    collection = KnownCollection(allow_null=True, help_text="Null for the archive's list.")
    action = serializers.ChoiceField(ListedRule.Action.choices)
    kind = serializers.ChoiceField(ListedRule.Kind.choices)
    values = serializers.ListField(child=serializers.CharField(), max_length=rules.MAX_RULES)
    reason = serializers.CharField(max_length=500, default="", allow_blank=True)


class Rules(viewsets.ReadOnlyModelViewSet):
    """Included and excluded hosts, prefixes and patterns: the archive's, and those of the caller's collections."""

    queryset = ListedRule.objects.select_related("collection").order_by("pk")
    serializer_class = ListedRuleSerializer
    collection_path = "collection"

    def get_queryset(self) -> QuerySet[ListedRule]:
        rows = super().get_queryset()
        own = collections_for(self.request.user, Ability.VIEW)
        is_staff = self.request.user.is_superuser or own.exists()
        return rows.filter(Q(collection=None) | Q(collection__in=own)) if is_staff else rows.none()

    @extend_schema(request=NewRulesSerializer, responses={204: None})
    def create(self, request: Request) -> Response:
        given = checked(NewRulesSerializer, request)
        require_manager(request.user, given["collection"])
        rules.add_rules(lines=given.pop("values"), actor=signed_in(request), **given)
        return Response(status=status.HTTP_204_NO_CONTENT)

    def destroy(self, request: Request, pk: str) -> Response:
        rule = self.get_object()
        require_manager(request.user, rule.collection)
        rules.remove_rules(ListedRule.objects.filter(pk=rule.pk))
        return Response(status=status.HTTP_204_NO_CONTENT)
