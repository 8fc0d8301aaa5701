"""A collection's verification policy, and how it is met."""

from django.core.exceptions import ValidationError
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from acquisition.api.capture_shapes import checked
from collection.models import Collection
from collection.permissions import Ability, collection_for
from qa import rates
from qa.forms import PeriodForm
from qa.models import Case, Policy
from qa.policies import policy_of, set_policy


class VerificationPolicySerializer(serializers.ModelSerializer):
    daily_reviews = serializers.SerializerMethodField(help_text="The workload that the rate means.")

    class Meta:
        model = Policy
        fields = [*Policy.SETTINGS, "daily_reviews"]

    def get_daily_reviews(self, policy: Policy) -> float:
        return round(rates.workload(policy.collection, policy.rate).items, 2)


class RatePeriod(serializers.Serializer):
    since = serializers.DateField(required=False, help_text="The first day. 30 days in all, if left out.")
    until = serializers.DateField(required=False, help_text="The last day. Today, if left out.")


class AchievedRate(serializers.Serializer):
    captures = serializers.IntegerField()
    captures_verified = serializers.IntegerField()
    captures_on_time = serializers.IntegerField()
    capture_percent = serializers.FloatField(allow_null=True, help_text="Verified by the deadline.")
    pages = serializers.IntegerField()
    pages_verified = serializers.IntegerField()
    pages_on_time = serializers.IntegerField()
    page_percent = serializers.FloatField(allow_null=True)
    overdue_sites = serializers.IntegerField(default=0, help_text="Now, whatever the period.")


class Verification(viewsets.GenericViewSet):
    queryset = Collection.objects.none()
    serializer_class = VerificationPolicySerializer
    lookup_field = "slug"

    def retrieve(self, request: Request, slug: str) -> Response:
        return Response(self.get_serializer(policy_of(collection_for(request.user, Ability.VIEW, slug))).data)

    def partial_update(self, request: Request, slug: str) -> Response:
        collection = collection_for(request.user, Ability.MANAGE, slug)
        (given := self.get_serializer(data=request.data, partial=True)).is_valid(raise_exception=True)
        return Response(self.get_serializer(set_policy(collection, **given.validated_data)).data)

    @extend_schema(parameters=[RatePeriod], responses=AchievedRate)
    @action(detail=True, filter_backends=[])
    def rate(self, request: Request, slug: str) -> Response:
        """Of the captures that ended in a period."""
        collection = collection_for(request.user, Ability.VIEW, slug)
        with timezone.override(collection.time_zone):
            if not (form := PeriodForm(checked(RatePeriod, request.query_params, request))).is_valid():
                raise ValidationError(form.errors.as_data())
        overdue = Case.objects.filter(site__collection=collection, due_at__lt=timezone.now()).count()
        achieved = AchievedRate(rates.verification_rate(collection, *form.cleaned_data["period"])).data
        return Response({**achieved, "overdue_sites": overdue})
