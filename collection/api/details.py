"""What the routes for sites and producers share: their values, and editing without overwriting."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request

from collection.api.references import named_type, read_values
from collection.models import Producer, Site
from collection.models.producers import MAX_NAME
from collection.permissions import signed_in
from collection.schema.values import Schema
from collection.sites import edits
from core.api.errors import Conflict
from core.optimistic_locking import mark, marks_of


class FormerNameSerializer(serializers.Serializer):
    name = serializers.CharField()
    until = serializers.DateField()


class ProducerChangesSerializer(serializers.Serializer):
    version = serializers.CharField(required=False, help_text="As last read. The answer is 409 if it has changed.")
    name = serializers.CharField(max_length=MAX_NAME, required=False, allow_blank=True)
    renamed_on = serializers.DateField(required=False)
    keep_old_name = serializers.BooleanField(required=False)
    producer_type = serializers.CharField(required=False, allow_null=True)
    values = serializers.DictField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="By the field's key. Empty clears it."
    )


def version_of(owner: Site | Producer) -> str:
    return mark(marks_of(edits.details_of(owner))) or "0"


def values_by_key(*owners: Site | Producer) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for owner in owners:
        for row in owner.field_values.all():
            found.setdefault(row.field.key, []).append(str(row))
    return found


@transaction.atomic
def apply_changes(request: Request, owner: Site | Producer, given: dict[str, Any]) -> list[int]:
    """Save the changes, and return the ids of the sites that a launched producer type makes public."""
    edits.hold(owner)
    if given.get("version") not in (None, version_of(owner)):
        raise Conflict(_("Someone else has changed this since you read it. Read it again."), "stale")
    details = {key: given[key] for key in edits.LABELS if key in given}
    schema = Schema(owner.collection)
    if "producer_type" in given:
        details["type"] = named_type(schema, given["producer_type"])
    kind = (edits.details_of(owner) | details)["type"]
    values = read_values(schema, kind, given.get("values", {}), of_site=isinstance(owner, Site))
    options = {key: given[key] for key in ("renamed_on", "keep_old_name") if key in given}
    producer_id = owner.producer_id if isinstance(owner, Site) else owner.pk
    opened = edits.launched_by_type(Producer.objects.filter(pk=producer_id), kind)
    edits.edit(owner, details, values, signed_in(request), **options)
    return [site.pk for site in opened]
