from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from collection.forms.profiles import MAX_RULES, ROBOTS, SCOPES
from collection.profiles import Profile
from crawler.rules import BadRuleError, make_rule


class DefaultRuleSerializer(serializers.Serializer):
    action = serializers.CharField(help_text="include or exclude")
    kind = serializers.CharField(help_text="host, prefix or pattern")
    value = serializers.CharField()

    def validate(self, given: dict[str, str]) -> Any:
        try:
            return make_rule(given.get("action", ""), given.get("kind", ""), given.get("value", ""))
        except BadRuleError as error:
            raise serializers.ValidationError(str(error)) from None


class DefaultProfileSerializer(serializers.Serializer):
    """Replaces the whole profile: what is left out takes its usual value."""

    scope = serializers.ChoiceField(SCOPES, required=False)
    depth = serializers.IntegerField(min_value=0, max_value=1000, required=False, allow_null=True)
    linked_pages = serializers.BooleanField(required=False)
    rules = serializers.ListField(child=DefaultRuleSerializer(), required=False, max_length=6 * MAX_RULES)
    robots = serializers.ChoiceField(ROBOTS, required=False)
    robots_reason = serializers.CharField(max_length=500, required=False, allow_blank=True)
    max_urls = serializers.IntegerField(min_value=1, max_value=10**8, required=False, allow_null=True)
    max_bytes = serializers.IntegerField(min_value=1, max_value=10**14, required=False, allow_null=True)
    max_hours = serializers.FloatField(min_value=0.01, max_value=720, required=False, allow_null=True)
    delay = serializers.FloatField(min_value=0, max_value=600, required=False, allow_null=True)

    def validate(self, given: dict[str, Any]) -> Profile:
        if given.get("robots") == "ignore" and not given.get("robots_reason"):
            raise serializers.ValidationError({"robots_reason": _("Give the reason for ignoring robots.txt.")})
        return Profile(**given)
