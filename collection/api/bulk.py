from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import KnownCollection
from collection.api.tasks import TaskSerializer
from collection.filters import SiteFilters
from collection.models import Site
from collection.permissions import Ability, collections_for, require, signed_in
from collection.profiles import SHORTCUTS
from collection.sites.bulk import DEFAULT_BUCKET, Changes, change_sites, collections_of
from collection.sites.tags import clean_tags
from core.api.serializers import checked, ids
from core.db.id_lists import among
from crawler.settings import ENGINES

SCOPES = list(SHORTCUTS)
MAX_SITES = 10_000  # by id
_FILTERS = {"q": "q", "state": "state", "producer_type": "type", "tag": "tag"}  # each with its name on the page


class MatchingSerializer(serializers.Serializer):
    collection = KnownCollection(required=False)
    q = serializers.CharField(required=False, max_length=2000, help_text="A name or an address.")
    state = serializers.CharField(required=False)
    producer_type = serializers.CharField(required=False)
    tag = serializers.CharField(required=False)

    def to_internal_value(self, data: Any) -> Any:
        """Refuse a misspelt filter, which would change every site."""
        if isinstance(data, dict) and (unknown := sorted(set(data) - set(self.fields))):
            raise serializers.ValidationError({name: [_("There is no such filter.")] for name in unknown})
        return super().to_internal_value(data)


class BulkChangeSerializer(serializers.Serializer):
    sites = ids(MAX_SITES, required=False)
    matching = MatchingSerializer(required=False, help_text="In place of `sites`: all that match, as in the list.")
    scope = serializers.ChoiceField(SCOPES, required=False, help_text="Other rules and limits stay.")
    engine = serializers.ChoiceField(list(ENGINES), required=False)
    bucket = serializers.SlugField(required=False, allow_null=True, help_text="Null means the default.")
    add_tags = serializers.ListField(child=serializers.CharField(), default=list)
    remove_tags = serializers.ListField(child=serializers.CharField(), default=list)


class BulkChangesSerializer(serializers.Serializer):
    tasks = TaskSerializer(many=True, help_text="One for each collection.")


class BulkChanges(viewsets.GenericViewSet):
    queryset = Site.objects.none()

    @extend_schema(request=BulkChangeSerializer, responses={200: BulkChangesSerializer, 202: BulkChangesSerializer})
    @action(methods=["post"], detail=False, filter_backends=[])
    def change(self, request: Request) -> Response:
        """Change many sites, in any of your collections. Above 1,000 the reply is 202, and the tasks go on."""
        user = signed_in(request)
        given = checked(BulkChangeSerializer, request)
        sites = _chosen(request, given.pop("sites", None), given.pop("matching", None))
        for collection in collections_of(sites):
            require(user, Ability.CURATE, collection)
        if "bucket" in given:
            given["bucket"] = given["bucket"] or DEFAULT_BUCKET
        given["add_tags"] = clean_tags(given["add_tags"])
        tasks = change_sites(sites, Changes(**given), user)
        code = status.HTTP_202_ACCEPTED if any(task.is_under_way for task in tasks) else status.HTTP_200_OK
        return Response(BulkChangesSerializer({"tasks": tasks}).data, code)


def _chosen(request: Request, site_ids: list[int] | None, matching: dict[str, Any] | None) -> QuerySet[Site]:
    if (site_ids is None) == (matching is None):
        raise ValidationError(_("Give either `sites` or `matching`."))
    visible = Site.objects.filter(collection__in=collections_for(request.user, Ability.VIEW))
    if matching is None:
        sites = visible.filter(pk__in=among(site_ids or []))
        if sites.count() != len(set(site_ids or [])):
            raise ValidationError({"sites": _("Some of these sites do not exist.")})
        return sites
    if "collection" in matching:
        require(request.user, Ability.CURATE, matching["collection"])
        visible = visible.filter(collection=matching["collection"])
    filters = SiteFilters({own: matching[name] for name, own in _FILTERS.items() if name in matching}, visible)
    if not filters.is_valid():
        raise ValidationError({"matching": [error for errors in filters.errors.values() for error in errors]})
    return filters.qs
