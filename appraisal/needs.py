from django.utils.translation import ngettext_lazy

from appraisal.models import Source, Survey
from collection.models import Site
from collection.needs import Need
from collection.permissions import Ability

NEEDS = [
    Need(
        Ability.CAPTURE,
        lambda: Survey.objects.filter(has_new_signs=True, site__state=Site.State.APPROVED),
        ngettext_lazy("%d site shows signs of risk", "%d sites show signs of risk"),
        "appraisal:risks",
        "?seen=no",
        "site__collection",
    ),
    Need(
        Ability.DECIDE,
        lambda: Source.objects.filter(failures__gt=0, is_paused=False, collection__closed_at=None),
        ngettext_lazy("%d watched feed cannot be read", "%d watched feeds cannot be read"),
        "appraisal:sources",
    ),
]
