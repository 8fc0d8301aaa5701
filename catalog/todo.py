from django.utils.translation import ngettext_lazy

from catalog.filters import HAS_WAITING_IMPORT
from catalog.models import Record
from catalog.models.records import UNMERGED
from collection.permissions import Ability
from collection.todo import TodoRule

TODO_RULES = [
    TodoRule(
        Ability.CATALOGUE,
        lambda: Record.objects.filter(UNMERGED, state=Record.State.DRAFT),
        ngettext_lazy("%d record is still a draft", "%d records are still drafts"),
        "catalog:records",
        "?state=draft",
        "site__collection",
    ),
    TodoRule(
        Ability.CATALOGUE,
        lambda: Record.objects.filter(UNMERGED, HAS_WAITING_IMPORT),
        ngettext_lazy("%d record has an import to look at", "%d records have imports to look at"),
        "catalog:records",
        "?work=imported",
        "site__collection",
    ),
]
