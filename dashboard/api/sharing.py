"""A site in several collections: listing it, moving it, and joining twins."""

from collections.abc import Callable
from dataclasses import asdict

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import KnownCollection, VisibleSite
from collection.api.sites import OneSiteSerializer
from collection.models import Site
from collection.permissions import Ability, collections_for, require, signed_in, site_for
from collection.sites import listing_actions, moves, twins
from collection.sites.listings import require_home
from core.api.serializers import checked
from core.web.ids import id_in
from dashboard import sharing


class NewListingSerializer(serializers.Serializer):
    collection = KnownCollection()


class MoveSerializer(NewListingSerializer):
    keep_listed = serializers.BooleanField(default=False, help_text="Leave a listing in the old collection.")
    dry_run = serializers.BooleanField(default=False, help_text="Only say what it would do.")


class JoinSerializer(serializers.Serializer):
    into = VisibleSite(help_text="The site that becomes the home of both.")
    dry_run = serializers.BooleanField(default=False, help_text="Only say what it would do.")


class SharingOutcomeSerializer(serializers.Serializer):
    opened = serializers.ListField(child=serializers.CharField())
    closed = serializers.ListField(child=serializers.CharField())
    gained = serializers.ListField(child=serializers.CharField())
    left_out = serializers.ListField(child=serializers.CharField())


class TwinsSerializer(serializers.Serializer):
    twins = serializers.ListField(child=serializers.IntegerField(), help_text="Their ids, in your other collections.")


class Sharing(viewsets.GenericViewSet):
    queryset = Site.objects.none()
    serializer_class = OneSiteSerializer

    @extend_schema(request=NewListingSerializer, responses={201: OneSiteSerializer})
    @action(methods=["post"], detail=True)
    def listings(self, request: Request, pk: str) -> Response:
        """List the site in another collection, and return the listing."""
        site = self._site(Ability.CURATE)
        require_home(site)
        collection = checked(NewListingSerializer, request)["collection"]
        require(request.user, Ability.DECIDE, collection)
        listing = moves.list_site(site, collection, signed_in(request))
        return Response(self.get_serializer(listing).data, status.HTTP_201_CREATED)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def unlist(self, request: Request, pk: str) -> Response:
        """Take a listing out of its collection. The site's home loses nothing."""
        chosen = Site.objects.filter(pk=self._site(Ability.CURATE).pk)
        if not listing_actions.remove_listings(chosen, signed_in(request)):
            raise ValidationError(_("This site is not a listing."))
        return Response(self.get_serializer(chosen.get()).data)

    @extend_schema(request=None)
    @action(methods=["post"], detail=True)
    def separate(self, request: Request, pk: str) -> Response:
        """Give a listing captures and a record of its own from now on, or stop offering to join a twin."""
        site = self._site(Ability.MANAGE)
        listing_actions.keep_apart(site, signed_in(request))
        return Response(self.get_serializer(site).data)

    @extend_schema(request=MoveSerializer, responses=SharingOutcomeSerializer)
    @action(methods=["post"], detail=True)
    def move(self, request: Request, pk: str) -> Response:
        """Make another collection the site's home. The caller must be a curator of both."""
        site = self._site(Ability.MANAGE)
        given = checked(MoveSerializer, request)
        target = given["collection"]
        sharing.require_both(request.user, site.collection, target)
        actor = signed_in(request)
        return _done(lambda: sharing.move(site, target, actor, keep_listed=given["keep_listed"]), given["dry_run"])

    @extend_schema(responses=TwinsSerializer)
    @action(detail=True)
    def twins(self, request: Request, pk: str) -> Response:
        """Name the sites that other collections capture and describe separately, at one of this site's seeds."""
        found = twins.twins_of(self._site(Ability.VIEW))
        found = found.filter(collection__in=collections_for(request.user, Ability.VIEW))
        return Response({"twins": list(found.order_by("pk").values_list("pk", flat=True))})

    @extend_schema(request=JoinSerializer, responses=SharingOutcomeSerializer)
    @action(methods=["post"], detail=True)
    def join(self, request: Request, pk: str) -> Response:
        """Merge this twin into a site of another collection, and leave a listing in its place."""
        site = self._site(Ability.MANAGE)
        given = checked(JoinSerializer, request)
        sharing.require_both(request.user, site.collection, given["into"].collection)
        return _done(lambda: sharing.join_twin(site, given["into"], signed_in(request)), given["dry_run"])

    def _site(self, ability: Ability) -> Site:
        return site_for(self.request.user, ability, pk=id_in(self.kwargs["pk"]))


@transaction.atomic
def _done(step: Callable[[], sharing.Outcome], is_dry_run: bool) -> Response:
    outcome = step()
    transaction.set_rollback(is_dry_run)
    return Response(asdict(outcome))
