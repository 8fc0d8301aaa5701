"""Every capture that a search matches, for exports."""

from collections.abc import Iterator, Mapping

from django.core.exceptions import ValidationError

from access.policy.decision import Viewer
from catalog.fulltext.filters import SearchForm
from catalog.fulltext.question import Match as Match
from catalog.fulltext.search import find


def matching_versions(parameters: Mapping[str, str], viewer: Viewer) -> Iterator[Match]:
    """Return each matching capture of a page that the viewer may replay: a page's together, the oldest first."""
    form = SearchForm(parameters, viewer)
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return find(form.question(), viewer, is_ranked=False).copies()
