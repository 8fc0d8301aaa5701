"""A collection's verification policy, and how it is met."""

from django.core.exceptions import ValidationError
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.models import Collection
from collection.permissions import Ability, collection_for
from core.api.serializers import asked, checked
from qa.forms import PeriodForm
from qa.models import Case, Policy
from qa.review import rates
from qa.review.policies import policy_of, set_policy


class VerificationPolicySerializer(serializers.ModelSerializer):
    daily_reviews = serializers.SerializerMethodField(help_text="The workload that the rate means.")

    class Meta:
        model = Policy
        fields = [*Policy.SETTINGS, "daily_reviews"]

    def get_daily_reviews(self, policy: Policy) -> float:
        return round(rates.workload(policy.collection, policy.rate).items, 2)


class RatePeriod(serializers.Serializer):
    since = serializers.DateField(required=False, help_text="The first day. By default the period is 30 days long.")
    until = serializers.DateField(required=False, help_text="The last day. Default: today.")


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

    @action(detail=True, url_name="detail")
    def verification(self, request: Request, slug: str) -> Response:
        """Read the verification policy and the checks' thresholds."""
        return Response(self.get_serializer(policy_of(collection_for(request.user, Ability.VIEW, slug))).data)

    @verification.mapping.patch
    def change(self, request: Request, slug: str) -> Response:
        """Change the verification policy or the checks' thresholds."""
        collection = collection_for(request.user, Ability.MANAGE, slug)
        changes = checked(VerificationPolicySerializer, request, partial=True)
        return Response(self.get_serializer(set_policy(collection, **changes)).data)

    @extend_schema(parameters=[RatePeriod], responses=AchievedRate)
    @action(detail=True, url_path="verification/rate")
    def rate(self, request: Request, slug: str) -> Response:
        """Read the verification rate that was achieved for the captures that ended in a period."""
        collection = collection_for(request.user, Ability.VIEW, slug)
        with timezone.override(collection.time_zone):
            form = PeriodForm(asked(RatePeriod, request))
            if not form.is_valid():
                raise ValidationError(form.errors.as_data())
        overdue = Case.objects.filter(site__collection=collection, due_at__lt=timezone.now()).count()
        achieved = AchievedRate(rates.verification_rate(collection, *form.cleaned_data["period"])).data
        return Response({**achieved, "overdue_sites": overdue})
