"""Every capture that a search matches, for exports."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from django.core.exceptions import ValidationError

from access.policy.decision import Viewer, visible_resources
from catalog.fulltext.matches import matches_of
from catalog.fulltext.query import QuestionForm
from catalog.fulltext.search import _filters
from core.db.id_lists import among


class Match(NamedTuple):
    resource_id: int
    capture_id: int
    site_id: int
    text_id: int
    page: int  # which the captures of one URL share
    at: datetime


def matching_versions(parameters: Mapping[str, str], viewer: Viewer) -> Iterator[Match]:
    """Return each matching capture of a page that the viewer may replay: a page's together, the oldest first."""
    form = QuestionForm(parameters, viewer)
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    question = form.question()
    matches = matches_of(question.phrases, _filters(question, viewer), by_title=False)
    texts = among(matches.in_order(oldest_first=True, together_first=False))
    since, before = question.period
    rows = visible_resources(viewer).filter(text_copy__text__in=texts, at__gte=since, at__lt=before)
    columns = ("pk", "capture", "capture__site", "text_copy__text", "text_copy__page", "at")
    return map(Match._make, rows.order_by("text_copy__page", "at").values_list(*columns).iterator())
