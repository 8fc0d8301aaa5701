import django_filters
from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api import details
from collection.api.base import CollectionBound, VisibleSite, curated_by_caller
from collection.api.profiles import ProfileSerializer
from collection.api.references import own_bucket
from collection.filters import SiteFilters
from collection.models import Event, Seed, Site
from collection.permissions import Ability, may_curate, signed_in
from collection.sites import credentials, states
from collection.sites.edits import MAX_NOTES
from collection.sites.listings import once_each
from collection.sites.merge import merge_sites
from collection.sites.seeds import add_seed, date_seed, make_main, remove_seed
from collection.sites.tags import clean_tags
from core.api.filters import IdFilter, id_filters
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer, checked
from core.web.pieces import person
from crawler.urls import MAX_SEED_LENGTH


class SeedSerializer(ItemSerializer):
    class Meta:
        model = Seed
        fields = ["id", "site", "url", "starts_on", "ends_on"]


class SiteSerializer(ItemSerializer):
    collection = serializers.CharField(source="collection.slug")
    name = serializers.CharField(source="producer.name")
    former_names = details.FormerNameSerializer(source="producer.former_names", many=True)
    producer_type = serializers.CharField(source="producer.type.slug", allow_null=True)
    values = serializers.SerializerMethodField()
    seeds = SeedSerializer(many=True)
    tags = serializers.ListField(child=serializers.CharField())
    bucket = serializers.CharField(source="bucket.slug", allow_null=True, help_text="Null means the default.")
    profile = ProfileSerializer(allow_null=True, help_text="Null means the default.")
    has_password = serializers.SerializerMethodField()
    sign_in_failure = serializers.SerializerMethodField(help_text="Why captures are stopped, if signing in has failed.")
    notes = serializers.SerializerMethodField(help_text="Null unless the caller may curate the collection.")

    class Meta:
        model = Site
        fields = [
            *("id", "collection", "url", "name", "former_names", "producer", "producer_type", "values", "seeds"),
            *("state", "listing_of", "merged_into", "successor", "high_priority", "tags", "notes", "bucket", "profile"),
            *("has_password", "sign_in_failure", "published_at"),
        ]
        extra_kwargs = {"listing_of": {"help_text": "For a listing, the site that has its captures and its record."}}

    def get_values(self, site: Site) -> dict[str, list[str]]:
        return details.values_by_key(site.producer, site)

    def get_has_password(self, site: Site) -> bool:
        return hasattr(site, "password")

    def get_sign_in_failure(self, site: Site) -> str:
        return site.password.failure if hasattr(site, "password") else ""

    def get_notes(self, site: Site) -> str | None:
        return site.notes if site.collection_id in curated_by_caller(self) else None


class OneSiteSerializer(SiteSerializer):
    version = serializers.SerializerMethodField(help_text="Send it back with a change.")

    class Meta(SiteSerializer.Meta):
        fields = [*SiteSerializer.Meta.fields, "version"]

    def get_version(self, site: Site) -> str:
        return details.version_of(site)


class SiteChangesSerializer(details.ProducerChangesSerializer):
    high_priority = serializers.BooleanField(required=False)
    tags = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)
    notes = serializers.CharField(max_length=MAX_NOTES, required=False, allow_blank=True)
    bucket = serializers.CharField(required=False, allow_null=True)
    profile = ProfileSerializer(required=False, allow_null=True)
    successor = VisibleSite(required=False, allow_null=True)

    def validate_tags(self, tags: list[str]) -> list[str]:
        return clean_tags(tags)


class DeactivationSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=500, default="", allow_blank=True)


class SiteMergeSerializer(serializers.Serializer):
    into = VisibleSite()


class MergerSerializer(serializers.Serializer):
    gained = serializers.ListField(child=serializers.CharField(), help_text="What the one that is kept gained.")
    left_out = serializers.ListField(child=serializers.CharField(), help_text="What was not carried over.")


class MergedSiteSerializer(OneSiteSerializer):
    merger = MergerSerializer()

    class Meta(OneSiteSerializer.Meta):
        fields = [*OneSiteSerializer.Meta.fields, "merger"]


class SitePasswordSerializer(serializers.Serializer):
    username = serializers.CharField(max_length=credentials.MAX_LENGTH, write_only=True, default="")
    password = serializers.CharField(
        max_length=credentials.MAX_LENGTH, write_only=True, trim_whitespace=False, default=""
    )
    sign_in_page = serializers.CharField(
        max_length=MAX_SEED_LENGTH,
        write_only=True,
        default="",
        allow_blank=True,
        help_text="Without one, the user name and password are for basic authentication.",
    )
    cookies = serializers.CharField(
        write_only=True,
        default="",
        allow_blank=True,
        help_text="In place of the others: a Cookie header, or the text of a cookies.txt or JSON file.",
    )


class TimelineEventSerializer(ItemSerializer):
    actor = serializers.SerializerMethodField()

    class Meta:
        model = Event
        fields = ["id", "at", "actor", "kind", "text"]

    def get_actor(self, event: Event) -> str:
        return person(event.actor)


class FullTimelineEventSerializer(TimelineEventSerializer):
    text = serializers.CharField(source="full_text")


class SeedChangesSerializer(serializers.Serializer):
    starts_on = serializers.DateField(required=False, allow_null=True)
    ends_on = serializers.DateField(required=False, allow_null=True, help_text="The first day on which it is left out.")
    main = serializers.BooleanField(default=False, help_text="Make it the site's main seed.")


class NewSeedSerializer(SeedChangesSerializer):
    url = serializers.CharField()


class Sites(CollectionBound):
    class Filters(SiteFilters):
        producer = IdFilter("producer_id")
        priority = None  # the API's name for it is the item's own
        high_priority = django_filters.BooleanFilter()
        once = django_filters.BooleanFilter(label="Show a site that several collections list only once", method="keep")

        def keep(self, sites: QuerySet[Site], name: str, value: bool) -> QuerySet[Site]:
            return sites

        def filter_queryset(self, sites: QuerySet[Site]) -> QuerySet[Site]:
            matching = super().filter_queryset(sites)  # first, since a listing may match where its home does not
            return once_each(matching) if self.form.cleaned_data["once"] else matching

    queryset = Site.objects.prefetch_related(
        "collection",
        "bucket",
        "password",
        "seeds",
        "field_values__field",
        "field_values__term",
        "producer__type",
        "producer__former_names",
        "producer__field_values__field",
        "producer__field_values__term",
    )
    filterset_class = Filters

    def get_serializer_class(self) -> type[SiteSerializer]:
        return SiteSerializer if self.action == "list" else OneSiteSerializer

    @extend_schema(request=SiteChangesSerializer)
    @transaction.atomic
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change what is given, and nothing else. `sites_opened` lists what a launched producer type made public."""
        site = self.object_for(Ability.CURATE)
        given = checked(SiteChangesSerializer, request)
        if "bucket" in given:
            given["bucket"] = own_bucket(site.collection, given["bucket"])
        opened = details.apply_changes(request, site, given)
        if "successor" in given:
            states.set_successor(site, given["successor"], signed_in(request))
        return Response({**self.retrieve(request).data, "sites_opened": opened})

    @extend_schema(request=DeactivationSerializer)
    @action(methods=["post"], detail=True)
    def deactivate(self, request: Request, pk: str) -> Response:
        chosen = Site.objects.filter(pk=self.object_for(Ability.CURATE).pk)
        states.deactivate(chosen, signed_in(request), checked(DeactivationSerializer, request)["reason"])
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def reactivate(self, request: Request, pk: str) -> Response:
        states.reactivate(Site.objects.filter(pk=self.object_for(Ability.CURATE).pk), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=SiteMergeSerializer, responses=MergedSiteSerializer)
    @action(methods=["post"], detail=True)
    def merge(self, request: Request, pk: str) -> Response:
        site = self.object_for(Ability.CURATE)
        merger = merge_sites(site, checked(SiteMergeSerializer, request)["into"], signed_in(request))
        return Response({**self.retrieve(request).data, "merger": MergerSerializer(merger).data})

    @extend_schema(request=NewSeedSerializer, responses={201: SeedSerializer})
    @action(methods=["post"], detail=True)
    @transaction.atomic
    def seeds(self, request: Request, pk: str) -> Response:
        site = self.object_for(Ability.CURATE)
        given = checked(NewSeedSerializer, request)
        is_main = given.pop("main")
        seed = add_seed(site, actor=signed_in(request), **given)
        if is_main:
            make_main(seed, signed_in(request))
        return Response(SeedSerializer(seed).data, status.HTTP_201_CREATED)

    @extend_schema(request=SitePasswordSerializer, responses={204: None})
    @action(methods=["put", "delete"], detail=True)
    def password(self, request: Request, pk: str) -> Response:
        """Set or remove the site's password, sign-in or cookies. They cannot be read back."""
        site = self.object_for(Ability.CURATE)
        if request.method == "PUT":
            credentials.set_password(site, actor=signed_in(request), **checked(SitePasswordSerializer, request))
        else:
            credentials.remove_password(site, signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @lists(TimelineEventSerializer)
    @action(detail=True)
    def timeline(self, request: Request, pk: str) -> Response:
        site = self.get_object()
        events = site.events.select_related("actor").order_by("-at", "-pk")
        in_full = may_curate(request.user, site.collection_id)
        return listed(request, events, FullTimelineEventSerializer if in_full else TimelineEventSerializer)


class Seeds(CollectionBound):
    queryset = Seed.objects.all()
    serializer_class = SeedSerializer
    filterset_class = id_filters(site="site_id")

    @extend_schema(request=SeedChangesSerializer)
    @transaction.atomic
    def partial_update(self, request: Request, pk: str) -> Response:
        seed = self.object_for(Ability.CURATE)
        given = checked(SeedChangesSerializer, request)
        starts_on = given.get("starts_on", seed.starts_on)
        ends_on = given.get("ends_on", seed.ends_on)
        date_seed(seed, starts_on, ends_on, signed_in(request))
        if given["main"]:
            make_main(seed, signed_in(request))
        return self.retrieve(request)

    def destroy(self, request: Request, pk: str) -> Response:
        """Remove a seed that was a mistake. Give an end date instead to a seed that was once right."""
        remove_seed(self.object_for(Ability.CURATE), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
