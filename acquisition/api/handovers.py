"""The staff's routes for handing buckets to outside agents."""

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.agents import handovers
from acquisition.models import Handover
from acquisition.models.handovers import DEFAULT_HOURS, MAX_HOURS
from collection.api.base import CollectionBound, KnownCollection
from collection.api.references import named_bucket
from collection.permissions import Ability, require, signed_in
from core.api.serializers import ItemSerializer, checked


class HandoverSerializer(ItemSerializer):
    id = serializers.IntegerField(source="pk", help_text="The same as its bucket's.")
    collection = serializers.CharField(source="bucket.collection.slug")
    bucket = serializers.CharField(source="bucket.slug")
    agent = serializers.CharField(source="agent.username")
    hours_allowed = serializers.IntegerField()
    handed_at = serializers.DateTimeField()

    class Meta:
        model = Handover
        fields = ["id", "collection", "bucket", "agent", "hours_allowed", "handed_at"]


class NewHandoverSerializer(serializers.Serializer):
    collection = KnownCollection()
    bucket = serializers.SlugField(max_length=60)
    agent = serializers.CharField(max_length=150, help_text="The user name of one of the collection's agents.")
    hours_allowed = serializers.IntegerField(min_value=1, max_value=MAX_HOURS, default=DEFAULT_HOURS)


class Handovers(CollectionBound):
    """The buckets that are with outside agents."""

    queryset = Handover.objects.select_related("bucket__collection", "agent")
    serializer_class = HandoverSerializer
    collection_path = "bucket__collection"

    @extend_schema(request=NewHandoverSerializer, responses={201: HandoverSerializer})
    def create(self, request: Request) -> Response:
        """Hand a bucket to an agent. For the agent that has it already, this changes the time allowed."""
        values = checked(NewHandoverSerializer, request)
        collection = values["collection"]
        require(request.user, Ability.SCHEDULE, collection)
        agent = handovers.agents_of(collection).filter(username=values["agent"]).first()
        if not agent:
            raise ValidationError({"agent": _("The collection has no such agent.")})
        bucket = named_bucket(collection, values["bucket"])
        made = handovers.hand_over(bucket, agent, signed_in(request), values["hours_allowed"])
        return Response(HandoverSerializer(made).data, status.HTTP_201_CREATED)

    def destroy(self, request: Request, pk: str) -> Response:
        """Take a bucket back. Our own workers capture the sites that are still awaited."""
        handovers.take_back(self.object_for(Ability.SCHEDULE), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
