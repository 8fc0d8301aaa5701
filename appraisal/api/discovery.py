"""Finding sites: suggestions, sources and their links, and exploring crawls."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from appraisal import filters
from appraisal.discovery import explorations, suggestions
from appraisal.models import Exploration, SharedLink, Source, Suggestion
from appraisal.sources import actions, shared_links
from collection.api.base import CollectionBound, KnownCollection
from collection.permissions import Ability, require, signed_in
from collection.seedlists.reader import MAX_BYTES
from core.api.filters import IdFilter
from core.api.serializers import ItemSerializer, checked

REFRESH_SECONDS = 10
_DECIDED = ["id", "collection", "url", "state", "site", "decided_at"]


class InCollectionSerializer(serializers.Serializer):
    collection = KnownCollection()


class SuggestionSerializer(ItemSerializer):
    collection = KnownCollection()
    reasons = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Suggestion
        fields = [*_DECIDED, "score", "linker_count", "fit", "reasons", "evidence"]


class SharedLinkSerializer(ItemSerializer):
    collection = KnownCollection()
    heat = serializers.SerializerMethodField()

    class Meta:
        model = SharedLink
        fields = [*_DECIDED, "title", "author_count", "last_shared_at", "heat", "visited_at", "problem", "admitted_by"]

    def get_heat(self, link: SharedLink) -> float:
        return round(shared_links.heat_now(link), 3)


class AppraisalDecisionSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(["nominate", "approve", "dismiss", "restore"])


class RefreshedSerializer(serializers.Serializer):
    is_complete = serializers.BooleanField(help_text="If not, a worker reads the remaining captures.")


class _Decidable(CollectionBound):
    @extend_schema(request=AppraisalDecisionSerializer)
    @action(methods=["post"], detail=True)
    def decide(self, request: Request, pk: str) -> Response:
        """Decide on the item. `approve` nominates and approves it. `restore` takes back a dismissal."""
        choice = checked(AppraisalDecisionSerializer, request)["decision"]
        item = self.object_for(Ability.NOMINATE if choice == "nominate" else Ability.DECIDE)
        chosen = self.get_queryset().filter(pk=item.pk)
        if choice == "dismiss":
            suggestions.dismiss(item.collection, chosen, signed_in(request))
        elif choice == "restore":
            suggestions.restore(item.collection, chosen)
        else:
            suggestions.nominate(item.collection, chosen, signed_in(request), and_approve=choice == "approve")
        return Response(self.get_serializer(chosen.get()).data)


class Suggestions(_Decidable):
    """Sites that a collection lacks. `sort=rank` puts the best first."""

    queryset = Suggestion.objects.select_related("collection")
    serializer_class = SuggestionSerializer
    filterset_class = filters.SuggestionFilters
    ranking = ("-score", "pk")

    def get_queryset(self) -> QuerySet:
        rows = super().get_queryset()
        return rows if self.detail else rows.exclude(suggestions.OVERTAKEN)

    @extend_schema(request=InCollectionSerializer, responses=RefreshedSerializer)
    @action(methods=["post"], detail=False)
    def refresh(self, request: Request) -> Response:
        """Read the new captures and rank again, without waiting for a worker."""
        collection = checked(InCollectionSerializer, request)["collection"]
        require(request.user, Ability.VIEW, collection)
        return Response({"is_complete": suggestions.refresh(collection, REFRESH_SECONDS)})


class SharedLinks(_Decidable):
    """The links in the sources' posts. `sort=rank` puts the best first."""

    class Filters(filters.SharedLinkFilters):
        source = IdFilter(method="by_source")

    queryset = SharedLink.objects.filter(author_count__gt=0).select_related("collection")
    serializer_class = SharedLinkSerializer
    filterset_class = Filters
    ranking = ("-heat", "pk")


class SourceSerializer(ItemSerializer):
    collection = KnownCollection()
    file = serializers.FileField(write_only=True, required=False, help_text="An export of posts, in place of `url`.")
    encoding = serializers.CharField(
        write_only=True, required=False, help_text="The encoding of a text file that is not UTF-8."
    )

    class Meta:
        model = Source
        read_only_fields = ["state", "message", "read_at"]
        fields = [
            *("id", "collection", "url", "file", "name", "keywords", "minutes", "daily_cap", "least_authors"),
            *("encoding", "is_paused", *read_only_fields),
        ]


class Sources(CollectionBound):
    queryset = Source.objects.select_related("collection")
    serializer_class = SourceSerializer
    filterset_class = filters.SourceFilters

    def create(self, request: Request) -> Response:
        given = checked(SourceSerializer, request)
        require(request.user, Ability.CURATE, given["collection"])
        encoding = given.pop("encoding", "")
        file, source = given.pop("file", None), Source(**given, added_by=signed_in(request))
        if file and source.url:
            raise serializers.ValidationError({"file": "Give either a file or the `url` of a feed."})
        if file:
            source.name = source.name or file.name[:200]
            actions.add_export(source, file.read(MAX_BYTES + 1), encoding)
        else:
            actions.save_feed(source)
        return Response(self.get_serializer(source).data, status.HTTP_201_CREATED)

    def partial_update(self, request: Request, pk: str) -> Response:
        source = self.object_for(Ability.CURATE)
        given = self.get_serializer(source, data=request.data, partial=True)
        given.is_valid(raise_exception=True)
        fixed = ("collection", "file") if source.url else ("collection", "file", "url")
        save = actions.save_feed if source.url else actions.save_source
        vars(source).update({name: value for name, value in given.validated_data.items() if name not in fixed})
        return Response(self.get_serializer(save(source)).data)

    def destroy(self, request: Request, pk: str) -> Response:
        actions.remove(self.object_for(Ability.CURATE))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def read(self, request: Request, pk: str) -> Response:
        """Have the source read at once. That also ends a pause."""
        chosen = Source.objects.filter(pk=self.object_for(Ability.CURATE).pk)
        actions.read_now(chosen)
        return Response(self.get_serializer(chosen.get()).data)


class ExplorationSerializer(ItemSerializer):
    collection = KnownCollection()

    class Meta:
        model = Exploration
        _counts = ["page_count", "on_topic_count", "outside_window_count", "site_count"]
        read_only_fields = ["state", "created_at", *_counts, "message"]
        fields = ["id", "collection", "budget", "keywords", "published_from", "published_until", *read_only_fields]


class Explorations(CollectionBound):
    """Exploring crawls. The sites that they find become suggestions."""

    queryset = Exploration.objects.select_related("collection").defer("finds")
    serializer_class = ExplorationSerializer
    filterset_class = filters.ExplorationFilters

    def create(self, request: Request) -> Response:
        given = checked(ExplorationSerializer, request)
        require(request.user, Ability.CURATE, given["collection"])
        exploration = explorations.start(Exploration(**given, started_by=signed_in(request)))
        return Response(self.get_serializer(exploration).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def stop(self, request: Request, pk: str) -> Response:
        explorations.stop(self.object_for(Ability.CURATE))
        return Response(self.get_serializer(self.get_object()).data)
