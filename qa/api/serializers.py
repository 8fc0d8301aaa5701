"""Serializers for the routes on one checked capture."""

from rest_framework import serializers

from acquisition.models import Patch
from core.api.pagination import PageQuery
from core.api.serializers import Id, ItemSerializer
from qa.checks.comparison import Change, FileType
from qa.forms import CHECKLIST
from qa.models import Acceptance, Check, Code, Finding, Page, Review


class FindingSerializer(serializers.ModelSerializer):
    code = serializers.ChoiceField(Code.choices)
    evidence = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Finding
        fields = ["code", "severity", "summary", "evidence", "remedy", "accepted"]


class CapturePatchSerializer(serializers.ModelSerializer):
    state = serializers.CharField(help_text="waiting, running, indexing, finished or failed")

    class Meta:
        model = Patch
        fields = ["id", "state", "requested_at", "finished_at", "message"]


class CheckSerializer(ItemSerializer):
    findings = FindingSerializer(source="capture.findings", many=True)
    patches = CapturePatchSerializer(source="capture.patches", many=True)
    queued_for = serializers.CharField(source="reason", help_text="finding, report, priority, sample, chosen or empty")
    verdict = serializers.CharField(source="review.verdict", allow_null=True)

    class Meta:
        model = Check
        fields = [
            *("capture", "site", "at", "is_due", "checked_at", "file_count", "byte_count", "page_count"),
            *("completeness", "damage", "findings", "patches", "queued_for", "draw", "chance", "case", "round"),
            *("verdict", "verified_at", "on_time"),
        ]


class PageScoreSerializer(ItemSerializer):
    missing = serializers.ListField(
        source="missing_urls", child=serializers.CharField(), help_text="The most important."
    )
    losses = serializers.ListField(
        source="loss_lines", child=serializers.CharField(), help_text="What it lacks besides files, in sentences."
    )
    changed_at = serializers.DateTimeField()

    class Meta:
        model = Page
        fields = ["url", "is_sampled", "needed", "obtained", "completeness", "damage", "missing", "losses"]


class ReviewSerializer(ItemSerializer):
    reviewer = serializers.CharField(read_only=True, allow_null=True)
    accept_codes = serializers.ListField(
        child=serializers.CharField(),
        max_length=len(Code),
        write_only=True,
        required=False,
        help_text="The findings to accept for the site. If left out: all but failed, "
        "stopped-early, size-jump and content-drift.",
    )
    whole_item = serializers.BooleanField(
        write_only=True,
        required=False,
        allow_null=True,
        help_text="Whether the verdict covers other queued captures. It withholds them only if this is true.",
    )
    release = serializers.BooleanField(
        write_only=True,
        required=False,
        allow_null=True,
        help_text="Whether accepting releases a withheld capture. If left out: only if a verdict withheld it.",
    )

    class Meta:
        model = Review
        fields = ["id", "capture", "reviewer", "at", "verdict", *CHECKLIST, "pages_seen", "issues", "actions"]
        fields += ["accept_codes", "whole_item", "release"]
        read_only_fields = ["capture", "at"]


def _captures(source: str, text: str) -> serializers.Field:
    number = serializers.IntegerField()  # the schema cannot tell an id's type without a model
    return serializers.PrimaryKeyRelatedField(source=source, many=True, read_only=True, pk_field=number, help_text=text)


class VerdictEffects(serializers.Serializer):
    also_covered = _captures("others", "The site's other queued captures that the verdict covers.")
    not_covered = _captures("left_queued", "The site's queued captures that it does not cover.")
    withheld = _captures("to_withhold", "The captures that it withheld.")
    released = _captures("to_release", "The captures that it released.")
    still_withheld = _captures("left_withheld", "Accepted, but not released.")


class VerdictResult(ReviewSerializer):
    effects = VerdictEffects(read_only=True)

    class Meta(ReviewSerializer.Meta):
        fields = [*ReviewSerializer.Meta.fields, "effects"]


class AcceptanceSerializer(ItemSerializer):
    code = serializers.ChoiceField(Code.choices)

    class Meta:
        model = Acceptance
        fields = ["id", "site", "code", "severity", "accepted_at"]


class RemedyChoice(serializers.Serializer):
    remedy = serializers.CharField(help_text="As a finding names it.")
    url = serializers.CharField(required=False, help_text="For add-seed; for patch, one URL in place of all.")
    reach = serializers.CharField(required=False, help_text="For narrow and widen, such as directory or domain.")
    host = serializers.CharField(required=False, help_text="For exclude-host.")
    pattern = serializers.CharField(required=False, trim_whitespace=False, help_text="For adopt-trap.")
    request = serializers.CharField(required=False, help_text="For refer.")
    engine = serializers.CharField(required=False, help_text="For switch-engine: automatic or browser.")


class RemedyResult(serializers.Serializer):
    detail = serializers.CharField()


class MissingAnswer(serializers.Serializer):
    url = serializers.CharField()
    is_captured = serializers.BooleanField()
    reason = serializers.CharField()
    found_on = serializers.CharField()
    obstacle = serializers.CharField(help_text="Why a patch would not fetch it. Empty if it would.")


class ComparisonQuery(PageQuery):
    old = Id(help_text="Another capture of the site.")
    type = serializers.ChoiceField(FileType.choices, default="", allow_blank=True)
    q = serializers.CharField(default="", allow_blank=True, max_length=2000, help_text="Text in the URL.")
    change = serializers.ChoiceField(Change.choices, default=Change.CHANGED.value)


class ChangeTotal(serializers.Serializer):
    change = serializers.ChoiceField(Change.choices)
    count = serializers.IntegerField()
    size = serializers.IntegerField()
    share = serializers.FloatField(help_text="Of all bytes, from 0 to 1.")


class FileDifference(serializers.Serializer):
    url = serializers.CharField()
    old_url = serializers.CharField()
    mime = serializers.CharField()
    old_size = serializers.IntegerField(allow_null=True)
    new_size = serializers.IntegerField(allow_null=True)


class Comparison(serializers.Serializer):
    totals = ChangeTotal(many=True)
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = FileDifference(many=True)
