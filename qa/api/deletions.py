from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.captures import deletion
from acquisition.models import Capture, Deletion
from collection.api.base import CollectionBound
from collection.permissions import Ability, signed_in, site_for
from core.api.serializers import Id, ItemSerializer, checked


class DeletionSerializer(ItemSerializer):
    capture = Id(source="capture_id")
    despite_gap = serializers.BooleanField(write_only=True, default=False, help_text="Delete even if it leaves a gap.")
    undo_until = serializers.DateTimeField(read_only=True)

    class Meta:
        model = Deletion
        fields = ["capture", "reason", "despite_gap", "deleted_at", "undo_until", "purged_at"]
        read_only_fields = ["deleted_at", "purged_at"]


class Deletions(CollectionBound):
    """Deleted captures, by the capture's id. Create one to delete a capture; delete it to restore the capture."""

    queryset = Deletion.objects.all()
    serializer_class = DeletionSerializer
    collection_path = "capture__site__collection"

    def create(self, request: Request) -> Response:
        given = checked(DeletionSerializer, request)
        site_for(request.user, Ability.MANAGE, captures=given["capture_id"])
        chosen = Capture.objects.filter(pk=given["capture_id"])
        if not given["despite_gap"] and deletion.gaps_left(chosen):
            raise ValidationError({"despite_gap": _("No other capture of the site lies within a day of this one.")})
        if not deletion.delete_captures(chosen, given["reason"], signed_in(request)):
            raise ValidationError({"capture": _("A test, or a capture that has not ended, cannot be deleted.")})
        return Response(DeletionSerializer(chosen.get().deletion).data, status.HTTP_201_CREATED)

    def destroy(self, request: Request, pk: str) -> Response:
        deletion.undo_deletion(self.object_for(Ability.MANAGE).capture, signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
