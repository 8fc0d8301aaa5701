from django.utils.translation import ngettext_lazy

from appraisal.discovery.suggestions import OVERTAKEN
from appraisal.filters import FAILING
from appraisal.models import Source, Suggestion, Survey
from collection.models import Site
from collection.permissions import Ability
from collection.todo import TodoRule, Urgency

TODO_RULES = [
    TodoRule(
        Ability.SCHEDULE,
        lambda: Survey.objects.filter(has_new_signs=True, sign_count__gt=0, site__state=Site.State.APPROVED),
        ngettext_lazy("%d site shows signs of risk", "%d sites show signs of risk"),
        "appraisal:risks",
        "?seen=no",
        "site__collection",
    ),
    TodoRule(
        Ability.DECIDE,
        lambda: Source.objects.filter(FAILING, collection__closed_at=None),
        ngettext_lazy("%d watched feed cannot be read", "%d watched feeds cannot be read"),
        "appraisal:sources",
        "?failing=yes",
    ),
    TodoRule(
        Ability.DECIDE,
        lambda: Suggestion.objects.filter(~OVERTAKEN, state=Suggestion.State.OPEN, collection__closed_at=None),
        ngettext_lazy("%d site is suggested for the collection", "%d sites are suggested for the collection"),
        "appraisal:suggestions",
        urgency=Urgency.NO_HURRY,
    ),
]
