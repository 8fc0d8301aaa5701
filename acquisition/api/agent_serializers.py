"""What an outside agent sees, and sends. Nothing here may be private."""

from datetime import datetime

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext_lazy
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from acquisition.agents.work import MAX_REASON_LENGTH
from acquisition.imports.reports import problems_of
from acquisition.models import Capture, Crawl, CrawlEntry, Handover, WarcImport
from collection.buckets import turns_after
from core.api.serializers import ItemSerializer
from crawler.rules import on_hosts_of
from crawler.settings import Settings


class AgentBucketSerializer(ItemSerializer):
    id = serializers.IntegerField(source="pk")
    collection = serializers.CharField(source="bucket.collection.slug")
    slug = serializers.CharField(source="bucket.slug")
    name = serializers.CharField(source="bucket.name")
    rule = serializers.CharField(source="bucket.rule", help_text="Cron's five parts. Empty for the bucket `once`.")
    time_zone = serializers.CharField(source="bucket.collection.time_zone")
    next_turn = serializers.SerializerMethodField(help_text="A crawl begins then if the bucket has sites.")
    hours_allowed = serializers.IntegerField(help_text="From the start of a crawl until its files must be here.")
    max_delivery_bytes = serializers.SerializerMethodField(help_text="The size of the largest file that is taken.")

    class Meta:
        model = Handover
        fields = [
            *("id", "collection", "slug", "name", "rule", "time_zone", "next_turn", "hours_allowed"),
            "max_delivery_bytes",
        ]

    def get_next_turn(self, handover: Handover) -> datetime | None:
        return next(turns_after(handover.bucket, timezone.now()), None)

    def get_max_delivery_bytes(self, handover: Handover) -> int:
        return settings.MAX_WARC_UPLOAD_BYTES


class AgentCrawlSerializer(ItemSerializer):
    collection = serializers.CharField(source="bucket.collection.slug")
    bucket = serializers.CharField(source="bucket.slug")
    deliver_by = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(source="agent_finished_at", allow_null=True, help_text="When you said so.")
    asked = serializers.IntegerField(help_text="How many requests were made of you.")
    due = serializers.IntegerField(help_text="How many of them you are still to capture.")
    captured = serializers.IntegerField(help_text="How many have a capture, whether yours or the archive's own.")
    changed_at = serializers.DateTimeField(source="last_change")

    class Meta:
        model = Crawl
        fields = [
            *("id", "collection", "bucket", "number", "started_at", "deliver_by", "finished_at"),
            *("asked", "due", "captured"),
        ]


class AgentRuleSerializer(serializers.Serializer):
    kind = serializers.CharField(
        help_text="`host`, with its subdomains; `prefix`, up to a boundary and whatever the scheme or `www.`; or "
        "`pattern`, a regular expression (RE2) sought anywhere in the URL."
    )
    value = serializers.CharField()


class AgentSettingsSerializer(serializers.Serializer):
    """The settings with which to capture a site."""

    # The reason for ignoring robots.txt is left out, since it may name people.
    seeds = serializers.ListField(child=serializers.CharField(), source="given_seeds")
    scope = serializers.CharField(help_text="`file`, `page`, `directory`, `host` or `domain`.")
    scope_prefixes = serializers.ListField(
        child=serializers.CharField(), help_text="In `directory` scope: if any, these replace the seeds' own folders."
    )
    depth = serializers.IntegerField(source="max_hops", help_text="Links to follow from a seed.")
    linked_pages = serializers.BooleanField(help_text="Also take each outside page that the site links to.")
    inclusions = serializers.SerializerMethodField()
    exclusions = serializers.SerializerMethodField(help_text="An exclusion beats everything else.")
    robots = serializers.CharField(help_text="`obey`, `ignore-requisites` or `ignore`.")
    engine = serializers.CharField(help_text="`plain`, `browser`, or `automatic`: a browser where scripts need one.")
    max_urls = serializers.IntegerField()
    max_bytes = serializers.IntegerField(allow_null=True)
    max_seconds = serializers.IntegerField()
    delay = serializers.FloatField(allow_null=True, help_text="Seconds between requests to a host. Null: be polite.")
    user_agent = serializers.CharField(help_text="It names the archive, and links to its page for site owners.")

    @extend_schema_field(AgentRuleSerializer(many=True))
    def get_inclusions(self, frozen: Settings) -> object:
        return self._rules(frozen, "include")

    @extend_schema_field(AgentRuleSerializer(many=True))
    def get_exclusions(self, frozen: Settings) -> object:
        return self._rules(frozen, "exclude")

    def _rules(self, frozen: Settings, action: str) -> object:
        listed = [rule for rule in frozen.rules if rule["action"] == action]
        return AgentRuleSerializer(on_hosts_of(frozen.seeds, listed), many=True).data


class AgentRequestSerializer(ItemSerializer):
    collection = serializers.CharField(source="crawl.bucket.collection.slug")
    bucket = serializers.CharField(source="crawl.bucket.slug")
    crawl_number = serializers.IntegerField(source="crawl.number")
    site = serializers.IntegerField(source="request.site_id")
    settings = AgentSettingsSerializer(help_text="As they stand now.")

    class Meta:
        model = CrawlEntry
        fields = ["id", "collection", "bucket", "crawl", "crawl_number", "site", "url", "settings"]


class AgentFailureSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=MAX_REASON_LENGTH, help_text="For the archive's staff to read.")


class DeliveredCaptureSerializer(serializers.ModelSerializer):
    has_seed = serializers.SerializerMethodField(help_text="Until a seed has answered, the site is still due.")

    class Meta:
        model = Capture
        fields = ["id", "site", "has_seed", "url_count", "byte_count"]

    def get_has_seed(self, capture: Capture) -> bool:
        return bool(capture.entry_url)


class DeliverySerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    crawl = serializers.IntegerField(source="crawl_id")
    captures = DeliveredCaptureSerializer(many=True, help_text="With their totals over all of the crawl's files.")
    problems = serializers.SerializerMethodField(help_text="Damage, and why records were left out.")

    class Meta:
        model = WarcImport
        fields = [
            *("id", "collection", "crawl", "name", "size", "sha256", "uploaded_at", "state"),
            *("record_count", "unmatched_count", "captures", "problems"),
        ]

    def get_problems(self, source: WarcImport) -> list[str]:
        return problems_of(source)


class ChecksumSerializer(serializers.Serializer):
    sha256 = serializers.RegexField(
        r"^[0-9a-fA-F]{64}$",
        required=False,
        error_messages={"invalid": gettext_lazy("Give the file's SHA-256 as 64 hex digits.")},
        help_text="In hex. A file that arrives with another is refused.",
    )
