"""Trying a site's sign-in."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from appraisal.live_checks import sign_in_trials
from appraisal.models import SignInTrial
from appraisal.views.sign_in_trials import picture_response
from collection.api.base import CollectionBound, VisibleSite
from collection.permissions import Ability, require, signed_in
from core.api.serializers import ItemSerializer, checked


class SignInTrialSerializer(ItemSerializer):
    is_due = serializers.BooleanField(help_text="True until a crawl worker has tried it.")
    has_picture = serializers.SerializerMethodField()

    class Meta:
        model = SignInTrial
        fields = ["site", "is_due", "tried_at", "result", "message", "has_picture"]

    def get_has_picture(self, trial: SignInTrial) -> bool:
        return bool(trial.picture)


class TrySigningInSerializer(serializers.Serializer):
    site = VisibleSite()


class SignInTrials(CollectionBound):
    """The latest trial of each site's sign-in. Each has the id of its site."""

    queryset = SignInTrial.objects.all()
    serializer_class = SignInTrialSerializer
    collection_path = "site__collection"
    ability = Ability.CURATE

    @extend_schema(request=TrySigningInSerializer, responses={202: SignInTrialSerializer})
    def create(self, request: Request) -> Response:
        """Sign in once. This also lets captures try again after a failure."""
        site = checked(TrySigningInSerializer, request)["site"]
        require(request.user, Ability.CURATE, site.collection)
        trial = sign_in_trials.ask_for(site, signed_in(request))
        return Response(self.get_serializer(trial).data, status.HTTP_202_ACCEPTED)

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def picture(self, request: Request, pk: str) -> HttpResponse:
        return picture_response(self.get_object())
