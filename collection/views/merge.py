"""Asking before a merge."""

from collections.abc import Callable, Sequence

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from collection.models import Collection
from collection.sites.merge import Merger
from core.web.confirmation import Group, Question, ask_first


def merge_if_confirmed(
    request: HttpRequest, collection: Collection, title: str, effect: str, merge: Callable[[], Sequence[Merger]]
) -> HttpResponse | None:
    """Return the page that names what the merge does and asks, or None once it is done.

    The merge is carried out to learn that, and rolled back unless this request agrees to just that result.
    """
    with transaction.atomic():
        mergers = merge()
        groups = [
            Group(_("The one that is kept gains"), [line for merger in mergers for line in merger.gained]),
            Group(_("Not carried over"), [line for merger in mergers for line in merger.left_out], is_warning=True),
        ]
        question = Question(title, effect, _("Merge"), request.get_full_path(), groups)
        page = ask_first(request, question, collection=collection)
        transaction.set_rollback(page is not None)
    return page
