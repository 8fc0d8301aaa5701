"""Advice on nominated and collected sites, and on the collection as a whole."""

from django.db.models import OuterRef, QuerySet, Subquery, Value
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from access.policy.viewers import staff_viewer
from acquisition.models import CrawlRequest, Resource
from appraisal import filters
from appraisal.analysis import frequency_advice, reappraisal, resource_samples, risks
from appraisal.api.discovery import InCollectionSerializer
from appraisal.live_checks import archivability, liveness
from appraisal.models import Examination, LiveCheck, Reading, ResourceSample, Survey
from collection.api.base import CollectionBound, KnownCollection, VisibleSite
from collection.permissions import Ability, require, signed_in
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer, Seconds, checked, last_change


class ExaminationSerializer(ItemSerializer):
    is_due = serializers.BooleanField(help_text="True until a crawl worker has examined the site.")
    scores = serializers.SerializerMethodField()
    profile = serializers.SerializerMethodField(help_text="The advised profile, if it differs from the site's own.")

    class Meta:
        model = Examination
        fields = ["site", "is_due", "examined_at", "url", "problem", "scores", "checks", "profile", "born_on", "clues"]

    def get_scores(self, examination: Examination) -> dict[str, int]:
        return archivability.scores_of(archivability.Check(**check) for check in examination.checks)

    def get_profile(self, examination: Examination) -> dict | None:
        return examination.profile and examination.profile.to_json()


class ExamineSerializer(serializers.Serializer):
    site = VisibleSite()


class Examinations(CollectionBound):
    """A site's archivability and age. Each has the id of its site."""

    queryset = Examination.objects.all()
    serializer_class = ExaminationSerializer
    collection_path = "site__collection"

    @extend_schema(request=ExamineSerializer, responses={202: ExaminationSerializer})
    def create(self, request: Request) -> Response:
        site = checked(ExamineSerializer, request)["site"]
        require(request.user, Ability.NOMINATE, site.collection)
        return Response(self.get_serializer(archivability.ask_for(site)).data, status.HTTP_202_ACCEPTED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def adopt(self, request: Request, pk: str) -> Response:
        """Give the site the advised profile."""
        examination = self.object_for(Ability.DECIDE)
        archivability.adopt_profile(examination, signed_in(request))
        return Response(self.get_serializer(examination).data)


class SurveySerializer(ItemSerializer):
    rate = serializers.SerializerMethodField()
    advised_bucket = serializers.SerializerMethodField(help_text="Null unless a change of bucket is advised.")
    extra_bytes = serializers.SerializerMethodField(help_text="What that change adds in a year. A saving is negative.")
    watched_seconds = Seconds(source="watched")
    interval_seconds = Seconds(source="interval", help_text="The estimated time between changes.")
    changed_at = serializers.DateTimeField(source="last_change", read_only=True)

    class Meta:
        model = Survey
        fields = [
            *("site", "pace", "rate", "compared", "changes", "watched_seconds", "interval_seconds"),
            *("advised_bucket", "extra_bytes", "signs", "has_new_signs"),
        ]

    def get_rate(self, survey: Survey) -> str:
        return frequency_advice.Advice(survey).rate

    def get_advised_bucket(self, survey: Survey) -> str | None:
        advice = frequency_advice.Advice(survey)
        return advice.bucket.slug if advice.bucket and advice.is_a_change else None

    def get_extra_bytes(self, survey: Survey) -> int:
        return frequency_advice.Advice(survey).extra_bytes


class Surveys(CollectionBound):
    """A site's rate of change and its signs of risk. Each has the id of its site."""

    class Filters(filters.ChangeFilters, filters.RiskFilters):
        pass

    queryset = Survey.objects.all()
    serializer_class = SurveySerializer
    filterset_class = Filters
    collection_path = "site__collection"

    def get_queryset(self) -> QuerySet:
        requests = CrawlRequest.objects.filter(site=OuterRef("site")).order_by("-changed_at").values("changed_at")
        changes = last_change("site__changed_at", Subquery(requests[:1]))
        return frequency_advice.with_requests(super().get_queryset()).annotate(last_change=changes)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def follow(self, request: Request, pk: str) -> Response:
        """Move the site into the advised bucket."""
        frequency_advice.follow(Survey.objects.filter(pk=self.object_for(Ability.SCHEDULE).pk), signed_in(request))
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def seen(self, request: Request, pk: str) -> Response:
        """Mark its signs of risk as seen."""
        risks.mark_seen(Survey.objects.filter(pk=self.object_for(Ability.CAPTURE).pk), signed_in(request))
        return Response(self.get_serializer(self.get_object()).data)


class LivenessSerializer(ItemSerializer):
    class Meta:
        model = LiveCheck
        fields = ["site", "verdict", "detail", "since", "checked_at", "due_at", "repeats"]


class CheckLiveSerializer(InCollectionSerializer):
    repeats = serializers.BooleanField(default=False, help_text="Check again every month.")


class CheckingSerializer(serializers.Serializer):
    sites = serializers.IntegerField()


class LiveChecks(CollectionBound):
    """Whether archived sites are still on the live web. Each has the id of its site."""

    queryset = LiveCheck.objects.all()
    serializer_class = LivenessSerializer
    filterset_class = filters.LiveFilters
    collection_path = "site__collection"

    @extend_schema(request=CheckLiveSerializer, responses={202: CheckingSerializer})
    def create(self, request: Request) -> Response:
        """Have every archived site of a collection checked."""
        given = checked(CheckLiveSerializer, request)
        require(request.user, Ability.CURATE, given["collection"])
        count = liveness.ask_for(liveness.archived_sites(given["collection"]), given["repeats"])
        return Response({"sites": count}, status.HTTP_202_ACCEPTED)


class ReappraisalSerializer(ItemSerializer):
    site = serializers.IntegerField(source="capture.site_id", read_only=True)
    grounds = serializers.SerializerMethodField()
    changed_at = serializers.DateTimeField(source="last_change", read_only=True)

    class Meta:
        model = Reading
        read_only_fields = ["capture", "at", "stored_bytes"]
        fields = [*read_only_fields, "site", "grounds", "is_kept"]

    def get_grounds(self, reading: Reading) -> dict[str, str]:
        return {ground.value: text for ground, text in reappraisal.grounds_of(reading).items()}


class Reappraisals(CollectionBound):
    """Dormant, off-topic and redundant captures. Each has the id of its capture."""

    queryset = reappraisal.with_grounds(reappraisal.doubtful()).select_related("capture")
    serializer_class = ReappraisalSerializer
    filterset_class = filters.ReappraisalFilters
    collection_path = "capture__site__collection"

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().annotate(last_change=last_change("capture__qa_check__changed_at"))

    def partial_update(self, request: Request, pk: str) -> Response:
        chosen = Reading.objects.filter(pk=self.object_for(Ability.CURATE).pk)
        kept = checked(ReappraisalSerializer, request).get("is_kept")
        if kept is not None:
            reappraisal.keep(chosen, signed_in(request), kept=kept)
        return Response(self.get_serializer(self.get_object()).data)


class ResourceSampleSerializer(ItemSerializer):
    collection = KnownCollection()
    size = serializers.IntegerField(min_value=1, max_value=resource_samples.MAX_SIZE)
    seed = serializers.IntegerField(min_value=0, max_value=resource_samples.MAX_SEED, required=False)

    class Meta:
        model = ResourceSample
        read_only_fields = ["frame_size", "strata", "drawn_at"]
        fields = ["id", "collection", "size", "stratified_by", "pages_only", "seed", *read_only_fields]


class DrawnResourceSerializer(ItemSerializer):
    changed_at = serializers.DateTimeField()

    class Meta:
        model = Resource
        fields = ["capture", "url", "at", "status", "mime", "size"]


class ResourceSamples(CollectionBound):
    queryset = ResourceSample.objects.select_related("collection")
    serializer_class = ResourceSampleSerializer

    def create(self, request: Request) -> Response:
        given = checked(ResourceSampleSerializer, request)
        require(request.user, Ability.CURATE, given["collection"])
        sample = resource_samples.draw_resources(actor=signed_in(request), **given)
        return Response(self.get_serializer(sample).data, status.HTTP_201_CREATED)

    @lists(DrawnResourceSerializer)
    @action(detail=True)
    def resources(self, request: Request, pk: str) -> Response:
        sample = self.get_object()
        drawn = resource_samples.resources_of(sample, staff_viewer(request.user)).order_by("pk")
        return listed(request, drawn.annotate(changed_at=Value(sample.drawn_at)), DrawnResourceSerializer)
