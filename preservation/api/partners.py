"""What a partner may follow: the sites that it nominated or that are public, and the captures that are open.

These routes are apart from the staff's, so that a field or filter added there can never reach a partner.
"""

from typing import Any

import django_filters
from django.conf import settings
from django.db.models import Case, Q, QuerySet, When
from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers, viewsets

from access.policy.bulk import BulkDecision
from access.policy.decision import PUBLIC, listed, visible_captures
from access.policy.listings import shown_listings
from access.replay.links import replay_url
from acquisition.models import Capture, RecordSpan, WarcFile
from collection.api.base import CollectionBound
from collection.api.details import values_by_key
from collection.filters import state_filter
from collection.models import Nomination, Seed, Site
from collection.permissions import Ability, collections_for
from collection.sites.seed_keys import clean_seed, seed_key
from core.api.filters import IdFilter
from core.api.serializers import last_change
from core.db.id_lists import among, ids_of
from preservation.wasapi.files import address_of, listings_for, offered_files, public_name


def _nominated_by(user: Any) -> Q:
    return Q(pk__in=Nomination.objects.filter(nominator=user.pk).values("site"))


class PartnerSiteSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="collection.slug")
    name = serializers.CharField(source="producer.name", help_text="Of its producer.")
    producer_type = serializers.CharField(source="producer.type.slug", allow_null=True)
    values = serializers.SerializerMethodField(help_text="By the field's key.")
    record = serializers.IntegerField(source="public_record", allow_null=True, help_text="Null until it is public.")
    mods = serializers.SerializerMethodField(help_text="The address of that record as MODS.")
    home = serializers.SerializerMethodField(help_text="The site that has its captures: itself, unless it is listed.")
    changed_at = serializers.DateTimeField(source="last_changed_at")

    class Meta:
        model = Site
        fields = [
            *("id", "collection", "url", "name", "producer_type", "values", "state", "merged_into", "record", "mods"),
            *("home", "changed_at"),
        ]

    def get_values(self, site: Site) -> dict[str, list[str]]:
        return values_by_key(site.producer, site)

    def get_home(self, site: Any) -> int:
        return site.home_id if site.public_record else site.pk

    def get_mods(self, site: Any) -> str | None:
        return site.public_record and settings.APP_URL + reverse("api:record-mods", args=[site.public_record])


class PartnerSites(CollectionBound):
    """The sites that you nominated, and those whose records are public."""

    class Filters(django_filters.FilterSet):
        mine = django_filters.BooleanFilter(method="by_nominator", help_text="Whether you nominated it.")
        state = state_filter(Site.State.choices)
        producer_type = django_filters.CharFilter("producer__type__slug")
        url = django_filters.CharFilter(method="by_seed", help_text="One of its seeds, however it is spelt.")

        def by_nominator(self, sites: QuerySet[Site], name: str, value: bool) -> QuerySet[Site]:
            return (sites.filter if value else sites.exclude)(_nominated_by(self.request.user))

        def by_seed(self, sites: QuerySet[Site], name: str, value: str) -> QuerySet[Site]:
            return sites.filter(pk__in=Seed.objects.filter(key=seed_key(clean_seed(value))).values("site"))

    queryset = Site.objects.prefetch_related(
        "collection",
        "field_values__field",
        "field_values__term",
        "producer__type",
        "producer__field_values__field",
        "producer__field_values__term",
    )
    serializer_class, filterset_class, ability = PartnerSiteSerializer, Filters, Ability.KNOW

    def get_queryset(self) -> QuerySet[Site]:
        public = listed(PUBLIC) & ~Q(state=Site.State.MERGED)
        shown = Q(pk__in=shown_listings().values("pk"))
        sites = super().get_queryset().filter(public | shown | _nominated_by(self.request.user))
        changed = last_change("record__updated_at", Case(When(shown, "listing_of__record__updated_at")))
        record = Case(When(public, "record"), When(shown, "listing_of__record"))
        return sites.annotate(public_record=record, last_changed_at=changed)  # which moves when it opens or closes


class PartnerCaptureSerializer(serializers.ModelSerializer):
    collection = serializers.CharField(source="site.collection.slug")
    replay = serializers.SerializerMethodField(help_text="Where a reader can see it.")
    changed_at = serializers.DateTimeField(source="last_changed_at")

    class Meta:
        model = Capture
        fields = ["id", "collection", "site", "entry_url", "captured_at", "replay", "changed_at"]

    def get_replay(self, capture: Capture) -> str:
        return replay_url(capture)


class PartnerFileSerializer(serializers.ModelSerializer):
    filename = serializers.SerializerMethodField()
    download = serializers.SerializerMethodField(help_text="It takes your token, and a `Range`.")

    class Meta:
        model = WarcFile
        fields = ["filename", "size", "sha256", "download"]

    def get_filename(self, file: WarcFile) -> str:
        return public_name(file)

    def get_download(self, file: WarcFile) -> str:
        return address_of(file)


class PartnerCaptureWithFilesSerializer(PartnerCaptureSerializer):
    files = serializers.SerializerMethodField(
        help_text="Its WARC files, but for any that also holds something closed. Ask for a package instead of those."
    )

    class Meta(PartnerCaptureSerializer.Meta):
        fields = [*PartnerCaptureSerializer.Meta.fields, "files"]

    @extend_schema_field(PartnerFileSerializer(many=True))
    def get_files(self, capture: Capture) -> Any:
        imported = RecordSpan.objects.filter(capture=capture).values_list("file", flat=True)
        own = {*capture.files.values_list("pk", flat=True), *imported}
        offered = offered_files(self.context["request"].user).filter(pk__in=own).order_by("pk")
        return PartnerFileSerializer(offered, many=True).data


class PartnerCaptures(viewsets.ReadOnlyModelViewSet):
    """The captures that the public may see, of your collections' own sites and of those that they list."""

    queryset = Capture.objects.none()

    class Filters(django_filters.FilterSet):
        site = IdFilter("site_id")
        collection = django_filters.CharFilter(method="in_collection")

        def in_collection(self, captures: QuerySet[Capture], name: str, slug: str) -> QuerySet[Capture]:
            homes = listings_for(self.request.user).filter(collection__slug=slug).values("listing_of")
            return captures.filter(Q(site__collection__slug=slug) | Q(site__in=homes))

    filterset_class = Filters

    def get_serializer_class(self) -> type[PartnerCaptureSerializer]:
        return PartnerCaptureSerializer if self.action == "list" else PartnerCaptureWithFilesSerializer

    def get_queryset(self) -> QuerySet[Capture]:
        captures = BulkDecision().open_captures() if self.action == "list" else visible_captures(PUBLIC)
        theirs = Q(site__collection__in=collections_for(self.request.user, Ability.KNOW))
        homes = ids_of(listings_for(self.request.user), "listing_of")
        captures = captures.filter(theirs | Q(site__in=among(homes)) if homes else theirs)
        return (
            captures.prefetch_related("site__collection")
            .order_by("pk")
            .annotate(last_changed_at=last_change("site__record__updated_at"))
        )
