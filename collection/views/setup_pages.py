"""What the pages under Settings share."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from core.db import ordering
from core.web.confirmation import Group, Question

M = TypeVar("M", bound=Model)


def stored_or_new(siblings: QuerySet[M], pk: int | None, **owner: Any) -> M:
    return siblings.model(**owner) if pk is None else get_object_or_404(siblings, pk=pk)


def move_as_asked(request: HttpRequest, siblings: QuerySet[Any]) -> None:
    """For the buttons of templates/collection/setup/move.html."""
    for place, item in enumerate(siblings):
        for name, step in (("up", -1), ("down", 1)):
            if request.POST.get(name) == str(item.pk):
                ordering.move(item, siblings, place + step)


def deletion(item: object, effect: str, cancel_url: str, groups: Sequence[Group] = ()) -> Question:
    return Question(_("Delete “%s”?") % item, effect, _("Delete"), cancel_url, groups)
