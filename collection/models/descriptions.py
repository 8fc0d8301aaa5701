from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from collection.models.sites import Site

Elements = dict[str, list[str]]  # by the keys of ELEMENTS, or by OWN_FIELD and a label

OWN_FIELD = "field:"
MAX_LINE = 500
MAX_PARAGRAPHS = 20_000
MAX_VALUES = 100
ELEMENTS: dict[str, Any] = {
    "title": _("Title"),
    "alternative": _("Alternative title"),
    "creator": _("Creator"),
    "contributor": _("Contributor"),
    "subject": _("Subject"),
    "description": _("Description"),
    "publisher": _("Publisher"),
    "date": _("Date"),
    "language": _("Language"),
    "coverage": _("Coverage"),
    "period": _("Period"),
    "rights": _("Rights"),
    "collector": _("Collector"),
    "identifier": _("Identifier"),
    "type": _("Type"),
    "format": _("Format"),
    "source": _("Source"),
    "relation": _("Relation"),
}


def label_of(key: str) -> str:
    return str(ELEMENTS.get(key) or key.removeprefix(OWN_FIELD))


class ListedDetails(models.Model):
    """What lists have said of a site. It is kept with the site, since a site has no record until it is approved."""

    site = models.OneToOneField(Site, models.CASCADE, primary_key=True, related_name="listed")
    elements = models.JSONField(default=dict)  # its record takes these wherever no cataloguer has written
    # These two make sure that importing a list again undoes no later decision.
    is_private = models.BooleanField(default=False)  # it was closed, as a private seed
    has_seed_type = models.BooleanField(default=False)  # a seed report has given it its settings
