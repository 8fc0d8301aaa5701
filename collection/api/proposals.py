"""What the nomination routes take and give."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers

from collection.api.base import KnownCollection, VisibleSite
from collection.api.profiles import ProfileSerializer
from collection.models import Nomination, NominationMessage
from collection.models.nominations import MAX_TEXT
from collection.nominations.news import profile_in_words
from collection.sites.seed_keys import clean_seed
from core.api.serializers import ItemSerializer, ids

MAX_AT_ONCE = 1000


class NominationMessageSerializer(serializers.ModelSerializer):
    class Meta:
        model = NominationMessage
        fields = ["at", "text", "from_nominator"]


class NominationSerializer(ItemSerializer):
    collection = serializers.CharField(source="site.collection.slug")
    url = serializers.CharField(source="site.url")
    sentence = serializers.SerializerMethodField(help_text="The profile, in plain words.")
    messages = NominationMessageSerializer(many=True)

    class Meta:
        model = Nomination
        fields = ["id", "collection", "site", "url", "reason", "sentence", "state", "answer", "messages"]
        fields += ["created_at", "decided_at"]

    def get_sentence(self, nomination: Nomination) -> str:
        return profile_in_words(nomination.site)


class AddressSerializer(serializers.Serializer):
    url = serializers.CharField()

    def validate_url(self, text: str) -> str:
        return clean_seed(text)


class LiveCheckSerializer(AddressSerializer):
    collection = KnownCollection()
    profile = ProfileSerializer(required=False)


class RemarkSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="answers, redirect, slash, robots, robots-requisites, error or unreachable")
    text = serializers.CharField()
    url = serializers.CharField(help_text="A better seed, if there is one.")
    robots = serializers.CharField(help_text="A way to treat robots.txt that would lift the block.")


class RemarksSerializer(serializers.Serializer):
    remarks = RemarkSerializer(many=True)


class AdjustmentSerializer(AddressSerializer):
    """What is left out stays as it is."""

    url = serializers.CharField(required=False)
    profile = ProfileSerializer(required=False, allow_null=True, help_text="Null means the default.")
    bucket = serializers.CharField(
        required=False, allow_null=True, allow_blank=True, help_text="Its slug. Null means the default."
    )


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=MAX_TEXT)


class QuestionSerializer(serializers.Serializer):
    question = serializers.CharField(max_length=MAX_TEXT)


class NominatorAnswerSerializer(serializers.Serializer):
    answer = serializers.CharField(max_length=MAX_TEXT)


class NominationMergeSerializer(serializers.Serializer):
    into = VisibleSite(help_text="The site to keep.")


class BulkDecisionSerializer(serializers.Serializer):
    collection = KnownCollection()
    nominations = ids(MAX_AT_ONCE)
    decision = serializers.ChoiceField(["approve", "reject", "ask", "merge", "reconsider"])
    text = serializers.CharField(max_length=MAX_TEXT, default="", help_text="The reason, or the question.")
    into = VisibleSite(required=False, help_text="For a merge, the site to keep.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["decision"] == "merge" and "into" not in attrs:
            raise ValidationError({"into": _("Say which site to keep.")})
        return attrs


class DecidedSerializer(serializers.Serializer):
    decided = serializers.IntegerField(help_text="Those that were decided before are left alone.")
    left_alone = serializers.ListField(child=serializers.IntegerField(), help_text="The ids that did not change.")
