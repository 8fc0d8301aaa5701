"""The progress report as JSON and as a workbook, and its scheduled mail."""

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from collection.api.base import KnownCollection
from collection.permissions import Ability, collections_for, is_limited, require_manager, signed_in
from core.api.filters import filters_for
from core.api.serializers import ItemSerializer, asked, checked
from dashboard.api.serializers import ProgressSerializer
from dashboard.forms import DEFAULT_PERIOD, PeriodForm
from dashboard.models import ReportMail
from dashboard.reports.figures import Report
from dashboard.reports.mail import MAX_RECIPIENTS, set_mail
from dashboard.reports.periods import PRESETS
from dashboard.reports.workbook import XLSX
from dashboard.views.reports import reported_by, workbook_response


class ProgressPeriod(serializers.Serializer):
    period = serializers.ChoiceField(
        list(PRESETS), required=False, help_text=f"Instead of dates. Default: {DEFAULT_PERIOD}."
    )
    since = serializers.DateField(required=False, help_text="The first day. The beginning, if only `until` is given.")
    until = serializers.DateField(required=False, help_text="The last day. Today, if left out.")


class ProgressView(APIView):
    @extend_schema(parameters=[ProgressPeriod], responses=ProgressSerializer)
    def get(self, request: Request, slug: str | None = None) -> Response:
        """Read the progress report. Without a collection, it is on all of those whose staff pages you may see."""
        return Response(ProgressSerializer(_report(request, slug)).data)


class ProgressWorkbookView(APIView):
    @extend_schema(parameters=[ProgressPeriod], responses={(200, XLSX[1]): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str | None = None) -> HttpResponse:
        """Download the progress report as xlsx."""
        return workbook_response(_report(request, slug))


def _report(request: Request, slug: str | None) -> Report:
    collections = reported_by(request.user, slug)
    form = PeriodForm(asked(ProgressPeriod, request))
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    of = collections[0] if slug else collections
    return Report(of, form.period_for(collections), is_limited=is_limited(request.user))


class ReportMailChangeSerializer(serializers.Serializer):
    frequency = serializers.ChoiceField(ReportMail.Frequency.choices)
    recipients = serializers.ListField(child=serializers.EmailField(), min_length=1, max_length=MAX_RECIPIENTS)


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
        mail = ReportMail(collection=given.pop("collection"))
        require_manager(request.user, mail.collection)
        set_mail(mail, actor=signed_in(request), **given)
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
