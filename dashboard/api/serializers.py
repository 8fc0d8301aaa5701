"""The progress report's figures, under the names that programs read."""

from rest_framework.serializers import (
    CharField,
    DateField,
    DateTimeField,
    DictField,
    FloatField,
    IntegerField,
    ListField,
    Serializer,
    SerializerMethodField,
)

from dashboard.reports.figures import Report


class ProgressTypeSerializer(Serializer):
    name = CharField(allow_blank=True, help_text="The producer type's. Empty for sites without one, and in the total.")
    sites = IntegerField()
    domains = IntegerField()
    urls = IntegerField()
    captured = IntegerField()
    published = IntegerField()
    outcomes = DictField(child=IntegerField(), help_text="Sites, by the outcome of notifying their owners.")


class ProgressHoldingsSerializer(Serializer):
    total = ProgressTypeSerializer()
    producer_types = ProgressTypeSerializer(many=True)
    inactive = IntegerField()
    listed = IntegerField(help_text="Sites listed from other collections. No other figure counts them.")
    open = IntegerField(help_text="Sites that anyone may replay.")
    drafts = IntegerField()
    stored_files = IntegerField()
    stored_bytes = IntegerField()


class ProgressNominationsSerializer(Serializer):
    made = IntegerField()
    approved = IntegerField()
    rejected = IntegerField()


class ProgressCapturesSerializer(Serializer):
    crawls = IntegerField()
    finished = IntegerField()
    failed = IntegerField()
    stopped = IntegerField()
    urls = IntegerField()
    imported_files = IntegerField()


class ProgressBucketSerializer(Serializer):
    collection = CharField(source="bucket.collection.slug")
    bucket = CharField(source="bucket.slug")
    crawls = IntegerField()
    captured = IntegerField()
    failed = IntegerField()
    skipped = IntegerField()


class ProgressFailuresSerializer(Serializer):
    site = IntegerField(source="site.pk")
    failures = IntegerField()
    message = CharField(allow_blank=True, help_text="Of the last one.")


class ProgressNoticesSerializer(Serializer):
    sent = IntegerField()
    undeliverable = IntegerField()
    takedown_requests = IntegerField()


class ProgressVerificationSerializer(Serializer):
    captures = IntegerField()
    captures_verified = IntegerField()
    capture_percent = FloatField(allow_null=True, help_text="Verified by the deadline.")
    page_percent = FloatField(allow_null=True)


class ProgressRecordsSerializer(Serializer):
    published = IntegerField()
    withdrawn = IntegerField()


class _SiteUse(Serializer):
    record_views = IntegerField()
    replayed_pages = IntegerField()
    downloads = IntegerField()


class ProgressUseSerializer(_SiteUse):
    searches = IntegerField()


class ProgressUsedSiteSerializer(_SiteUse):
    site = IntegerField(source="site.pk")


class _OfPeriod(Serializer):
    since = DateField(source="period.since")
    until = DateField(source="period.until")


class ProgressPartSerializer(_OfPeriod, ProgressUseSerializer):
    captures_finished = IntegerField()
    captures_failed = IntegerField()
    stored_bytes = IntegerField(help_text="At its end.")


class ProgressSerializer(_OfPeriod):
    collections = SerializerMethodField()
    time_zone = CharField()
    made_at = DateTimeField()
    remarks = ListField(child=CharField(), help_text="Where what was held could not be counted on its own day.")
    at_start = ProgressHoldingsSerializer()
    at_end = ProgressHoldingsSerializer()
    nominations = ProgressNominationsSerializer()
    captures = ProgressCapturesSerializer()
    buckets = ProgressBucketSerializer(many=True)
    failing_sites = ProgressFailuresSerializer(many=True)
    notices = ProgressNoticesSerializer()
    verification = ProgressVerificationSerializer()
    records = ProgressRecordsSerializer()
    use = ProgressUseSerializer()
    archive_searches = IntegerField(allow_null=True, help_text="Null for one collection, and for a limited token.")
    most_used = ProgressUsedSiteSerializer(many=True)
    over_time = ProgressPartSerializer(many=True, help_text="By day, week, month or year, as the period is long.")

    def get_collections(self, report: Report) -> list[str]:
        return [each.slug for each in report.collections]
