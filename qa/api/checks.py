"""Checked captures, and what reviewers do with them."""

from typing import Any

import django_filters
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet, Value
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from collection.api.base import CollectionBound, HomeFilter, UrlQuery
from collection.permissions import Ability, require, signed_in
from core.api.filters import IdFilter, id_filters
from core.api.pagination import Cursors, listed, lists
from core.api.serializers import asked, checked
from qa.api import serializers
from qa.checks import comparison
from qa.checks.findings import withdraw_acceptance
from qa.checks.missing_reasons import why_missing
from qa.filters import CheckFilters
from qa.models import Acceptance, Check, Review
from qa.remedies import registry
from qa.review.queue import add_to_queue
from qa.review.verdicts import carry_out, plan_review
from qa.views.comparison import comparable, totals


class Checks(CollectionBound):
    """What the automatic checks found in each capture, by the capture's id."""

    class Filters(CheckFilters):
        site = HomeFilter("site_id")
        round = IdFilter("round_id")

    queryset = Check.objects.done().select_related("capture", "review").defer("words")
    serializer_class = serializers.CheckSerializer
    filterset_class = Filters
    collection_path = "site__collection"

    def get_queryset(self) -> QuerySet:
        return super().get_queryset().prefetch_related("capture__findings", "capture__patches")

    @lists(serializers.PageScoreSerializer)
    @action(detail=True)
    def pages(self, request: Request, pk: str) -> Response:
        """List the sampled pages and the incomplete ones, the most damaged first."""
        check = self.get_object()
        pages = check.capture.qa_pages.annotate(changed_at=Value(check.checked_at))
        return listed(request, pages.order_by("-damage", "pk"), serializers.PageScoreSerializer)

    @extend_schema(parameters=[UrlQuery], responses=serializers.MissingAnswer)
    @action(detail=True)
    def why(self, request: Request, pk: str) -> Response:
        """Explain why a URL is missing from the capture."""
        capture = self.get_object().capture
        return Response(why_missing(capture, asked(UrlQuery, request)["url"])._asdict())

    @extend_schema(parameters=[serializers.ComparisonQuery], responses=serializers.Comparison)
    @action(detail=True)
    def compare(self, request: Request, pk: str) -> Response:
        """Compare the capture with another of its site: the totals, and the files with one kind of change."""
        new = self.get_object().capture
        query = asked(serializers.ComparisonQuery, request)
        both = comparable(request.user, new.site).in_bulk([query["old"], new.pk])
        if not {query["old"], new.pk} <= both.keys():
            raise ValidationError({"old": _("Only two finished captures of one site can be compared.")})
        found = comparison.compare(both[query["old"]], new, query["type"], query["q"])
        pages = Cursors()
        page = pages.paginate_queryset(sorted(found[query["change"]], key=lambda each: each.url), request)
        return Response(serializers.Comparison({"totals": totals(found), **pages.envelope(page)}).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def queue(self, request: Request, pk: str) -> Response:
        add_to_queue(Check.objects.filter(pk=self.object_for(Ability.REVIEW).pk))
        return Response(self.get_serializer(self.get_object()).data)

    @extend_schema(request=serializers.ReviewSerializer, responses={201: serializers.VerdictResult})
    @action(detail=True, methods=["post"])
    def review(self, request: Request, pk: str) -> Response:
        """Give a verdict."""
        check = self.object_for(Ability.REVIEW)
        given = checked(serializers.ReviewSerializer, request)
        codes = given.pop("accept_codes", None)
        whole_item = given.pop("whole_item", None)
        options: dict[str, Any] = {"whole_item": whole_item is not False, "withhold_others": bool(whole_item)}
        options["release"] = given.pop("release", None)
        review = Review(capture=check.capture, **given)
        with transaction.atomic():
            plan = plan_review(review, signed_in(request), **options)
            carry_out(plan, signed_in(request), codes)
        review.effects = plan  # type: ignore[attr-defined]
        return Response(serializers.VerdictResult(review).data, status.HTTP_201_CREATED)

    @extend_schema(request=serializers.RemedyChoice, responses=serializers.RemedyResult)
    @action(detail=True, methods=["post"])
    def remedy(self, request: Request, pk: str) -> Response:
        capture = self.object_for(Ability.CAPTURE).capture
        given = checked(serializers.RemedyChoice, request)
        if not (remedy := registry.REMEDIES.get(given["remedy"])):
            raise ValidationError({"remedy": _("Choose one of: %s.") % ", ".join(registry.REMEDIES)})
        require(request.user, remedy.ability, capture.site.collection)
        form = registry.form_for(remedy, capture, given)
        if not form.is_valid():
            raise ValidationError(form.errors.as_data())
        with transaction.atomic():
            return Response({"detail": remedy.apply(capture, form.cleaned_data, signed_in(request))})


class Reviews(CollectionBound):
    """Reviews of captures, with their private notes."""

    class Filters(django_filters.FilterSet):
        site = HomeFilter("capture__site_id")
        capture = IdFilter("capture_id")
        verdict = django_filters.ChoiceFilter(choices=Review.Verdict.choices)

    queryset = Review.objects.select_related("reviewer")
    serializer_class = serializers.ReviewSerializer
    filterset_class = Filters
    ability = Ability.REVIEW
    collection_path = "capture__site__collection"


class Acceptances(CollectionBound):
    """Findings that no longer put their site in the queue. Delete one to make it count again."""

    queryset = Acceptance.objects.all()
    serializer_class = serializers.AcceptanceSerializer
    filterset_class = id_filters(site="site_id")
    collection_path = "site__collection"

    def destroy(self, request: Request, pk: str) -> Response:
        withdraw_acceptance(self.object_for(Ability.REVIEW), signed_in(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
