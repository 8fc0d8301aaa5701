from dataclasses import replace
from typing import Any

from rest_framework import serializers

from collection.api.base import curated_by_caller
from collection.models import Collection, ListedRule
from collection.profiles import Profile
from collection.profiles.validation import LIMITS, MAX_REASON_LENGTH, MAX_RULES, validated
from crawler.rules import BadRuleError, make_rule
from crawler.settings import ENGINES, ROBOTS_MODES, SCOPES, Rule, Step
from crawler.steps import ACTIONS, FINDERS, MAX_STEPS, BadStepError, make_step


class ProfileRuleSerializer(serializers.Serializer):
    action = serializers.ChoiceField(ListedRule.Action.choices)
    kind = serializers.ChoiceField(ListedRule.Kind.choices)
    value = serializers.CharField()

    def validate(self, attrs: dict[str, str]) -> Rule:
        try:
            return make_rule(attrs["action"], attrs["kind"], attrs["value"])
        except BadRuleError as error:
            raise serializers.ValidationError({"value": str(error)}) from None


class ProfileStepSerializer(serializers.Serializer):
    action = serializers.ChoiceField(ACTIONS, help_text="`repeat` presses until it is gone; `enter` types, then Enter.")
    target = serializers.CharField(required=False, allow_blank=True, help_text="What to press, or to type into.")
    by = serializers.ChoiceField(FINDERS, required=False, help_text="What `target` is. If it is left out, `words`.")
    text = serializers.CharField(required=False, allow_blank=True, help_text="To type. Never a password.")
    seconds = serializers.FloatField(required=False, help_text="To wait.")
    pages = serializers.CharField(
        required=False, allow_blank=True, help_text="The start of their addresses or paths. Empty means the seeds."
    )

    def validate(self, attrs: dict[str, Any]) -> Step:
        try:
            return make_step(attrs)
        except BadStepError as error:
            raise serializers.ValidationError({error.part: str(error)}) from None


class ProfileSerializer(serializers.Serializer):
    """A whole profile. A limit that is null, or left out, is the crawler's default."""

    scope = serializers.ChoiceField(SCOPES, required=False)
    depth = serializers.IntegerField(required=False, allow_null=True, **LIMITS["depth"])
    linked_pages = serializers.BooleanField(required=False)
    rules = serializers.ListField(child=ProfileRuleSerializer(), max_length=6 * MAX_RULES, required=False)
    robots = serializers.ChoiceField(ROBOTS_MODES, required=False)
    robots_reason = serializers.CharField(
        max_length=MAX_REASON_LENGTH,
        required=False,
        allow_blank=True,
        help_text="Empty unless the caller may curate the collection.",
    )
    max_urls = serializers.IntegerField(required=False, allow_null=True, **LIMITS["max_urls"])
    max_bytes = serializers.IntegerField(required=False, allow_null=True, **LIMITS["max_bytes"])
    max_hours = serializers.FloatField(required=False, allow_null=True, **LIMITS["max_hours"])
    max_films = serializers.IntegerField(required=False, allow_null=True, **LIMITS["max_films"])
    max_film_bytes = serializers.IntegerField(required=False, allow_null=True, **LIMITS["max_film_bytes"])
    delay = serializers.FloatField(required=False, allow_null=True, **LIMITS["delay"])
    engine = serializers.ChoiceField(ENGINES, required=False, help_text="If it is left out, `automatic`.")
    steps = serializers.ListField(child=ProfileStepSerializer(), max_length=MAX_STEPS, required=False)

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
        return validated(Profile(**attrs))


def _collection_id(owner: Any) -> int:
    """Return the id of the collection in which a profile's owner lies."""
    if isinstance(owner, Collection):
        return owner.pk
    if hasattr(owner, "collection_id"):
        return owner.collection_id
    return (owner.site if hasattr(owner, "site") else owner.bucket).collection_id
