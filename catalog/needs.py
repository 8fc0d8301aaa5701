from django.utils.translation import ngettext_lazy

from catalog.models import Record
from collection.models import Site
from collection.needs import Need
from collection.permissions import Ability

NEEDS = [
    Need(
        Ability.CATALOGUE,
        lambda: Site.objects.filter(record__state=Record.State.DRAFT, merged_into=None),
        ngettext_lazy("%d record is still a draft", "%d records are still drafts"),
        "catalog:records",
        "?state=draft",
    ),
]
