"""The review queue, rounds, and the acquisition specialists' worklist."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Max
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import CollectionBound, KnownCollection
from collection.permissions import Ability, collections_for, require, signed_in
from core.api.serializers import ItemSerializer, checked, last_change
from qa.filters import CaseFilters, ReferralFilters
from qa.models import Case, Referral, ReviewRound
from qa.remedies.actions import close_referral
from qa.review import claims, rounds


class CaseSerializer(ItemSerializer):
    reviewer = serializers.CharField(source="held_by", allow_null=True)

    class Meta:
        model = Case
        fields = ["id", "site", "capture", "capture_count", "reason", "score", "due_at", "reviewer"]


class AssignmentSerializer(serializers.Serializer):
    reviewer = serializers.CharField(required=False, help_text="A user name (curators only). Default: the caller.")


class Cases(CollectionBound):
    """An item for each site that has captures awaiting review. `sort=rank` puts the worst first."""

    queryset = Case.objects.select_related("holder")
    serializer_class = CaseSerializer
    filterset_class = CaseFilters
    collection_path = "site__collection"
    ranking = claims.WORST_FIRST

    @extend_schema(request=None, responses={200: CaseSerializer, 204: None})
    @action(detail=False, methods=["post"], filter_backends=[])
    def next(self, request: Request) -> Response:
        """Hold your own next item for 20 minutes, or else the worst free one, in any collection that you review."""
        user = signed_in(request)
        if not collections_for(user, Ability.REVIEW).exists():
            raise PermissionDenied
        case = claims.take_next(None, user)
        if not case:
            return Response(status=status.HTTP_204_NO_CONTENT)
        return Response(CaseSerializer(self.get_queryset().get(pk=case.pk)).data)

    @extend_schema(methods=["POST"], request=AssignmentSerializer)
    @extend_schema(methods=["DELETE"], responses={204: None})
    @action(detail=True, methods=["post", "delete"])
    def claim(self, request: Request, pk: str) -> Response:
        """Claim or assign the item; with DELETE, release it."""
        case = self.object_for(Ability.REVIEW)
        user = signed_in(request)
        chosen = Case.objects.filter(pk=case.pk)
        collection = case.site.collection
        name = checked(AssignmentSerializer, request).get("reviewer")
        if name or (request.method == "DELETE" and case.held_by not in (None, user)):
            require(user, Ability.MANAGE, collection)
        if request.method == "DELETE":
            claims.release(chosen)
            return Response(status=status.HTTP_204_NO_CONTENT)
        reviewer = claims.reviewers_of(collection).filter(username=name).first() if name else user
        if not reviewer:
            raise ValidationError({"reviewer": _("Nobody of this name reviews the collection.")})
        if not claims.assign(chosen, reviewer, user, take_over=bool(name)):
            raise ValidationError(_("Someone else is reviewing this site."))
        return Response(CaseSerializer(self.get_object()).data)


class ReviewRoundSerializer(ItemSerializer):
    collection = KnownCollection()
    capture_count = serializers.IntegerField(read_only=True)
    reviewed_count = serializers.IntegerField(read_only=True)
    queued_count = serializers.IntegerField(read_only=True)
    changed_at = serializers.DateTimeField(source="last_change", read_only=True)

    class Meta:
        model = ReviewRound
        fields = [
            *("id", "collection", "number", "since", "started_at"),
            *("capture_count", "reviewed_count", "queued_count"),
        ]
        read_only_fields = ["number", "since", "started_at"]
        validators: list[object] = []


class Rounds(CollectionBound):
    """`checks/?round=ID` lists a round's captures."""

    queryset = rounds.with_progress(ReviewRound.objects.select_related("collection")).annotate(
        last_change=last_change(Max("checks__changed_at"))
    )
    serializer_class = ReviewRoundSerializer

    def create(self, request: Request) -> Response:
        collection = checked(ReviewRoundSerializer, request)["collection"]
        require(request.user, Ability.REVIEW, collection)
        started = rounds.start_round(collection, signed_in(request))
        return Response(ReviewRoundSerializer(self.get_queryset().get(pk=started.pk)).data, status.HTTP_201_CREATED)


class ReferralSerializer(ItemSerializer):
    class Meta:
        model = Referral
        fields = ["id", "capture", "request", "sent_at", "answer", "closed_at"]
        read_only_fields = ["capture", "request", "sent_at", "closed_at"]


class Referrals(CollectionBound):
    """The acquisition specialists' worklist. The remedy `refer` adds to it."""

    queryset = Referral.objects.all()
    serializer_class = ReferralSerializer
    filterset_class = ReferralFilters
    ability = Ability.CAPTURE
    collection_path = "capture__site__collection"

    @action(detail=True, methods=["post"])
    def close(self, request: Request, pk: str) -> Response:
        referral = self.object_for(Ability.CURATE)
        given = checked(ReferralSerializer, request)
        close_referral(referral, signed_in(request), given.get("answer", ""))
        return Response(ReferralSerializer(self.get_object()).data)
