from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from collection.api import nominating
from collection.api.base import CollectionBound
from collection.api.nominating import NominationSerializer
from collection.api.references import own_bucket
from collection.filters import NominationFilters
from collection.models import Nomination, PublicForm
from collection.nominations import decisions
from collection.nominations.live_check import check_live
from collection.nominations.public import public_form_of
from collection.permissions import Ability, collection_for, collections_for, require, signed_in
from collection.profiles import Profile
from core.api.serializers import checked


class Nominations(CollectionBound):
    """Staff see all of their collections' nominations, and a partner only its own."""

    queryset = Nomination.objects.select_related("site__collection", "site__producer__type").prefetch_related(
        "messages"
    )
    serializer_class = NominationSerializer
    filterset_class = NominationFilters
    ability = Ability.KNOW
    collection_path = "site__collection"

    def get_queryset(self) -> QuerySet[Nomination]:
        staff = Q(site__collection__in=collections_for(self.request.user, Ability.VIEW))
        return super().get_queryset().filter(staff | Q(nominator=self.request.user.pk))

    @extend_schema(
        request=nominating.ProposalSerializer,
        responses={201: nominating.NominatedSerializer, 200: nominating.NominatedSerializer},
    )
    def create(self, request: Request) -> Response:
        """Nominate one site.

        It is safe to repeat. If the collection has the site already, nothing changes and the reply is 200 with the
        existing nomination. If that is someone else's, a partner gets 409 and the code
        `nominated-by-another`. If someone else's was rejected, yours is a new one.
        """
        given = checked(nominating.ProposalSerializer, request)
        nominated = nominating.Nominator(signed_in(request), given["collection"]).one(given)
        return Response(nominated, status.HTTP_201_CREATED if nominated["is_new"] else status.HTTP_200_OK)

    @extend_schema(request=nominating.BulkProposalSerializer, responses=nominating.BulkResultsSerializer)
    @action(methods=["post"], detail=False)
    def bulk(self, request: Request) -> Response:
        """Nominate up to 1,000 sites.

        Each has a result of its own, and a bad one does not hold up the rest. It is safe to repeat.
        """
        given = checked(nominating.BulkProposalSerializer, request)
        return Response(nominating.Nominator(signed_in(request), given["collection"]).many(given["nominations"]))

    @extend_schema(request=nominating.AdjustmentSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Adjust the address, profile or frequency before the decision."""
        nomination = self.object_for(Ability.DECIDE)
        given = checked(nominating.AdjustmentSerializer, request)
        site = nomination.site
        bucket = own_bucket(site.collection, given["bucket"]) if "bucket" in given else site.bucket
        url = given.get("url", site.url)
        profile = given.get("profile", site.profile)
        decisions.adjust(nomination, signed_in(request), url, profile, bucket)
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def approve(self, request: Request, pk: str) -> Response:
        decisions.approve(self._chosen(), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=nominating.ReasonSerializer)
    @action(methods=["post"], detail=True)
    def reject(self, request: Request, pk: str) -> Response:
        decisions.reject(self._chosen(), signed_in(request), checked(nominating.ReasonSerializer, request)["reason"])
        return self.retrieve(request)

    @extend_schema(request=nominating.QuestionSerializer)
    @action(methods=["post"], detail=True)
    def ask(self, request: Request, pk: str) -> Response:
        """Return it to its nominator with a question."""
        decisions.ask(self._chosen(), signed_in(request), checked(nominating.QuestionSerializer, request)["question"])
        return self.retrieve(request)

    @extend_schema(request=nominating.NominatorAnswerSerializer)
    @action(methods=["post"], detail=True)
    def answer(self, request: Request, pk: str) -> Response:
        """Answer the question on a nomination of your own."""
        nomination = self.get_object()
        if nomination.nominator != request.user:
            raise PermissionDenied
        given = checked(nominating.NominatorAnswerSerializer, request)
        decisions.answer(nomination, signed_in(request), given["answer"])
        return self.retrieve(request)

    @extend_schema(request=nominating.NominationMergeSerializer)
    @action(methods=["post"], detail=True)
    def merge(self, request: Request, pk: str) -> Response:
        chosen = self._chosen()
        decisions.merge(chosen, checked(nominating.NominationMergeSerializer, request)["into"], signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def separate(self, request: Request, pk: str) -> Response:
        """Give the site a producer of its own, if it was matched to another producer with the same name."""
        decisions.separate(self.object_for(Ability.DECIDE), signed_in(request))
        return self.retrieve(request)

    @extend_schema(request=nominating.BulkDecisionSerializer, responses=nominating.DecidedSerializer)
    @action(methods=["post"], detail=False)
    def decide(self, request: Request) -> Response:
        """Decide on many at once, or put rejected ones back in the queue."""
        given = checked(nominating.BulkDecisionSerializer, request)
        actor = signed_in(request)
        require(actor, Ability.DECIDE, given["collection"])
        chosen = Nomination.objects.filter(site__collection=given["collection"], pk__in=given["nominations"])
        acts = {
            "approve": lambda: decisions.approve(chosen, actor),
            "reject": lambda: decisions.reject(chosen, actor, given["text"]),
            "ask": lambda: decisions.ask(chosen, actor, given["text"]),
            "merge": lambda: len(decisions.merge(chosen, given["into"], actor)),
            "reconsider": lambda: decisions.reconsider(chosen, actor),
        }
        before = set(chosen.values_list("pk", "state", "answer"))
        decided = acts[given["decision"]]()
        changed = {row[0] for row in before - set(chosen.values_list("pk", "state", "answer"))}
        return Response({"decided": decided, "left_alone": sorted(set(given["nominations"]) - changed)})

    @extend_schema(request=nominating.LiveCheckSerializer, responses=nominating.RemarksSerializer)
    @action(methods=["post"], detail=False, url_path="live-check")
    def live_check(self, request: Request) -> Response:
        """Try an address on the live web."""
        given = checked(nominating.LiveCheckSerializer, request)
        for ability in (Ability.NOMINATE, Ability.VIEW):
            require(request.user, ability, given["collection"])
        remarks = check_live(given["url"], given.get("profile") or Profile())
        return Response(nominating.RemarksSerializer({"remarks": remarks}).data)

    def _chosen(self) -> QuerySet[Nomination]:
        return Nomination.objects.filter(pk=self.object_for(Ability.DECIDE).pk)


class PublicFormSerializer(serializers.ModelSerializer):
    class Meta:
        model = PublicForm
        fields = ["is_on", "introduction", "most_an_hour", "most_a_day"]


class PublicFormView(APIView):
    """The switch and the limits of a collection's public nomination form."""

    serializer_class = PublicFormSerializer

    def get(self, request: Request, slug: str) -> Response:
        return Response(PublicFormSerializer(public_form_of(collection_for(request.user, Ability.MANAGE, slug))).data)

    def patch(self, request: Request, slug: str) -> Response:
        form = public_form_of(collection_for(request.user, Ability.MANAGE, slug))
        given = PublicFormSerializer(form, request.data, partial=True)
        given.is_valid(raise_exception=True)
        given.save()
        return Response(given.data)
