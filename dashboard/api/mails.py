"""Standing orders to mail the progress report."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import KnownCollection
from collection.permissions import Ability, collections_for, require_manager, signed_in
from core.api.filters import filters_for
from core.api.serializers import ItemSerializer, checked
from dashboard.models import ReportMail
from dashboard.reports.mail import MOST_RECIPIENTS, set_mail


class ReportMailChangeSerializer(serializers.Serializer):
    frequency = serializers.ChoiceField(ReportMail.Frequency.choices)
    recipients = serializers.ListField(child=serializers.EmailField(), min_length=1, max_length=MOST_RECIPIENTS)


class NewReportMailSerializer(ReportMailChangeSerializer):
    collection = KnownCollection(allow_null=True, help_text="Null for all collections.")


class ReportMailSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug", allow_null=True, help_text="Null for all collections.")
    recipients = serializers.ListField(child=serializers.CharField())
    next_since = serializers.DateField(help_text="The first day of the period that is to be mailed next.")

    class Meta:
        model = ReportMail
        fields = ["id", "collection", "frequency", "recipients", "next_since"]


class ReportMails(viewsets.ReadOnlyModelViewSet):
    """Who gets the progress report by mail. A curator sets a collection's, and an administrator the whole archive's."""

    queryset = ReportMail.objects.select_related("collection")
    serializer_class, collection_path = ReportMailSerializer, "collection"
    filterset_class = filters_for(ReportMail, "frequency")

    def get_queryset(self) -> QuerySet[ReportMail]:
        user, mails = self.request.user, super().get_queryset()
        return mails if user.is_superuser else mails.filter(collection__in=collections_for(user, Ability.MANAGE))

    @extend_schema(request=NewReportMailSerializer, responses={201: ReportMailSerializer})
    def create(self, request: Request) -> Response:
        given = checked(NewReportMailSerializer, request)
        require_manager(request.user, collection := given.pop("collection"))
        set_mail(mail := ReportMail(collection=collection), actor=signed_in(request), **given)
        return Response(self.get_serializer(mail).data, status.HTTP_201_CREATED)

    @extend_schema(request=ReportMailChangeSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        mail = self.get_object()
        given = checked(ReportMailChangeSerializer, request, partial=True)
        frequency, recipients = given.get("frequency", mail.frequency), given.get("recipients", mail.recipients)
        set_mail(mail, frequency, recipients, signed_in(request))
        return Response(self.get_serializer(mail).data)

    def destroy(self, request: Request, pk: str) -> Response:
        self.get_object().delete()
        return Response(status=status.HTTP_204_NO_CONTENT)
