from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from collection.api.base import curated_by_caller
from collection.forms.profiles import MAX_RULES
from collection.models import Collection, ListedRule
from collection.profiles import Profile
from crawler.rules import BadRuleError, make_rule
from crawler.settings import ENGINES, ROBOTS_MODES, SCOPES, Rule


class ProfileRuleSerializer(serializers.Serializer):
    action = serializers.ChoiceField(ListedRule.Action.choices)
    kind = serializers.ChoiceField(ListedRule.Kind.choices)
    value = serializers.CharField()

    def validate(self, attrs: dict[str, str]) -> Rule:
        try:
            return make_rule(attrs["action"], attrs["kind"], attrs["value"])
        except BadRuleError as error:
            raise serializers.ValidationError({"value": str(error)}) from None


class ProfileSerializer(serializers.Serializer):
    """A whole profile. A limit that is null, or left out, is the crawler's default."""

    scope = serializers.ChoiceField(SCOPES, required=False)
    depth = serializers.IntegerField(min_value=0, max_value=1000, required=False, allow_null=True)
    linked_pages = serializers.BooleanField(required=False)
    rules = serializers.ListField(child=ProfileRuleSerializer(), max_length=MAX_RULES, required=False)
    robots = serializers.ChoiceField(ROBOTS_MODES, required=False)
    robots_reason = serializers.CharField(
        max_length=500, required=False, allow_blank=True, help_text="Empty unless the caller may curate the collection."
    )
    max_urls = serializers.IntegerField(min_value=1, max_value=100_000_000, required=False, allow_null=True)
    max_bytes = serializers.IntegerField(min_value=1, max_value=10**14, required=False, allow_null=True)
    max_hours = serializers.FloatField(min_value=0.01, max_value=720, required=False, allow_null=True)
    delay = serializers.FloatField(min_value=0, max_value=600, required=False, allow_null=True)
    engine = serializers.ChoiceField(ENGINES, required=False)

    def get_attribute(self, instance: Any) -> Any:
        profile = super().get_attribute(instance)
        if not (isinstance(profile, Profile) and profile.robots_reason):
            return profile
        return profile if _collection_id(instance) in curated_by_caller(self) else replace(profile, robots_reason="")

    def to_internal_value(self, data: Any) -> Any:
        if self.parent and self.root.partial:  # within a PATCH every key would be optional, even a rule's
            return ProfileSerializer().to_internal_value(data)
        return super().to_internal_value(data)

    def validate(self, attrs: dict[str, Any]) -> Profile:
        if attrs.get("robots") == "ignore" and not attrs.get("robots_reason"):
            raise serializers.ValidationError({"robots_reason": _("Give the reason for ignoring robots.txt.")})
        return Profile(**attrs)


def _collection_id(owner: Any) -> int:
    """Return the id of the collection in which a profile's owner lies."""
    if isinstance(owner, Collection):
        return owner.pk
    if hasattr(owner, "collection_id"):
        return owner.collection_id
    return (owner.site if hasattr(owner, "site") else owner.bucket).collection_id
