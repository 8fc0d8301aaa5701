from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers

from collection.api.conventions import KnownCollection
from collection.models import Collection, Nomination, Site
from collection.nominations import MAX_NAME, Proposal
from collection.seeds import clean_seed
from collection.setups import TEMPLATES
from collection.values import Schema


class CollectionSerializer(serializers.ModelSerializer):
    template = serializers.ChoiceField(list(TEMPLATES), default="blank", write_only=True)
    producer_types: Any = serializers.SlugRelatedField("slug", many=True, read_only=True)

    class Meta:
        model = Collection
        fields = ["slug", "title", "description", "policy", "template", "producer_types", "launched_at", "updated_at"]
        extra_kwargs = {"title": {"required": False}}


class SiteSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="collection.slug")
    name = serializers.CharField(source="producer.name")
    producer_type = serializers.CharField(source="producer.type.slug", allow_null=True)

    class Meta:
        model = Site
        fields = ["id", "collection", "url", "name", "producer_type", "state", "published_at", "updated_at"]


class NominationSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="site.collection.slug")
    url = serializers.CharField(source="site.url")

    class Meta:
        model = Nomination
        fields = ["id", "collection", "site", "url", "reason", "state", "answer", "created_at", "decided_at"]


class ProposalSerializer(serializers.Serializer):
    collection = KnownCollection()
    url = serializers.CharField()
    name = serializers.CharField(max_length=MAX_NAME, default="", allow_blank=True)
    producer_type = serializers.CharField(default="", allow_blank=True)
    values = serializers.DictField(child=serializers.CharField(), default=dict, help_text="By the field's key.")
    reason = serializers.CharField(max_length=5000, default="", allow_blank=True)

    def validate_url(self, text: str) -> str:
        return clean_seed(text)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        schema = Schema(attrs["collection"])
        kind = schema.producer_type(attrs["producer_type"]) if attrs["producer_type"] else None
        proposal = Proposal(attrs["url"], attrs["name"], kind, reason=attrs["reason"])
        for name, text in attrs["values"].items():
            if not kind or not (field := schema.field(kind, name)):
                raise ValidationError({"values": _("The producer type has no field “%s”.") % name})
            proposal.values[field] = schema.read(field, text)
        return {"collection": attrs["collection"], "proposal": proposal}


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=5000)


class SeedListSerializer(serializers.Serializer):
    file = serializers.FileField()
    approve = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)


class RejectionSerializer(serializers.Serializer):
    row = serializers.IntegerField()
    reason = serializers.CharField()


class ImportReportSerializer(serializers.Serializer):
    rows = serializers.IntegerField()
    new = serializers.IntegerField()
    duplicates = serializers.IntegerField()
    rejected = RejectionSerializer(many=True)
