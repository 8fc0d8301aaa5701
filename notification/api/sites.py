"""What staff log and record for one site, and the contacts that its pages suggest."""

import django_filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import CollectionBound
from collection.filters import state_filter
from collection.models import Contact, Site
from collection.permissions import Ability, home_if_allowed, signed_in, site_for
from collection.sites.listings import require_home
from core.api.filters import IdFilter
from core.api.pagination import listed, lists
from core.api.serializers import ItemSerializer, checked
from notification.api.inbox import AnswerSerializer
from notification.api.notices import NoticeSerializer
from notification.contacts import discovery
from notification.forms.staff import BASES_FOR_STAFF
from notification.models import Decision, FoundContact
from notification.outgoing import languages
from notification.responses import answers


class LoggedSerializer(serializers.Serializer):
    channel = serializers.ChoiceField(Contact.Kind.choices)
    address = serializers.CharField(max_length=500)
    name = serializers.CharField(max_length=200, default="", allow_blank=True)
    on = serializers.DateField(default=None, allow_null=True)
    remark = serializers.CharField(max_length=answers.MAX_COMMENT, default="", allow_blank=True)


class NewDecisionSerializer(AnswerSerializer):
    basis = serializers.ChoiceField(BASES_FOR_STAFF)
    source = serializers.CharField(max_length=300, default="", allow_blank=True)  # type: ignore[assignment]
    answered_on = serializers.DateField(source="on", default=None, allow_null=True)


class OwnersDecisionSerializer(ItemSerializer):
    class Meta:
        model = Decision
        fields = ["id", "site", "answer", "basis", "notice", "embargo_until", "comment", "answered_on", "recorded_at"]


class LetterLanguageSerializer(serializers.Serializer):
    language = serializers.CharField(allow_blank=True, help_text="Such as fr. If empty, that of the site's pages.")


class SiteNotices(viewsets.GenericViewSet):
    queryset = Site.objects.none()

    @extend_schema(request=LoggedSerializer, responses={201: NoticeSerializer})
    @action(methods=["post"], detail=True, url_path="log-contact")
    def log(self, request: Request, pk: str) -> Response:
        """Log a call or a letter by which staff told the owner themselves. It counts as notice."""
        site = _at_home(request, pk)
        notice = answers.log_contact(site, signed_in(request), **checked(LoggedSerializer, request))
        return Response(NoticeSerializer(notice).data, status.HTTP_201_CREATED)

    @extend_schema(request=LetterLanguageSerializer, responses=LetterLanguageSerializer)
    @action(methods=["get", "put"], detail=True, url_path="letter-language")
    def language(self, request: Request, pk: str) -> Response:
        """Read or set the language of letters about a site. An owner's own choice comes first."""
        site = site_for(request.user, Ability.CURATE, pk=pk)
        if request.method == "PUT":
            languages.set_language(site, checked(LetterLanguageSerializer, request)["language"], signed_in(request))
        return Response({"language": languages.staff_choice(site)})

    @lists(OwnersDecisionSerializer)
    @action(detail=True)
    def answers(self, request: Request, pk: str) -> Response:
        """List every answer that was given for a site."""
        site = _at_home(request, pk)
        return listed(request, site.decisions.order_by("pk"), OwnersDecisionSerializer)

    @extend_schema(request=NewDecisionSerializer, responses={201: OwnersDecisionSerializer})
    @answers.mapping.post
    def record_answer(self, request: Request, pk: str) -> Response:
        """Record an owner's answer from elsewhere, such as a licence."""
        site = _at_home(request, pk)
        answers.decide([site.pk], actor=signed_in(request), **checked(NewDecisionSerializer, request))
        return Response(OwnersDecisionSerializer(site.decisions.last()).data, status.HTTP_201_CREATED)


class FoundContactSerializer(ItemSerializer):
    class Meta:
        model = FoundContact
        fields = ["id", "site", "kind", "address", "page", "score", "state"]


class AcceptanceSerializer(serializers.Serializer):
    accept = serializers.BooleanField(help_text="True makes it a contact; false dismisses it.")


class FoundContacts(CollectionBound):
    class Filters(django_filters.FilterSet):
        site = IdFilter("site_id")
        state = state_filter(FoundContact.State.choices)

    ability = Ability.CURATE
    collection_path = "site__collection"
    queryset = FoundContact.objects.all()
    serializer_class = FoundContactSerializer
    filterset_class = Filters

    @extend_schema(request=AcceptanceSerializer)
    @action(methods=["post"], detail=True)
    def decide(self, request: Request, pk: str) -> Response:
        found = self.get_object()
        if checked(AcceptanceSerializer, request)["accept"]:
            discovery.accept(found, signed_in(request))
        else:
            discovery.dismiss(found)
        return self.retrieve(request)


def _at_home(request: Request, pk: str) -> Site:
    """Return the site that has the owner's answer. For a listing that is its home, which the caller must curate too."""
    site = home_if_allowed(request.user, Ability.CURATE, site_for(request.user, Ability.CURATE, pk=pk))
    require_home(site)
    return site
