"""The sites whose owners staff have still to write to."""

from django.db.models import Exists, OuterRef, QuerySet

from access.models import Permission
from collection.models import Site
from notification.models import Notice
from notification.responses.outcomes import attempted

UNTOLD = "untold"


def untold(sites: QuerySet[Site]) -> QuerySet[Site]:
    """With no notice, answer or override, and no message on its way. One that bounced needs a contact instead."""
    settled = Permission.objects.exclude(answer="", noticed_on=None, override=None).filter(site=OuterRef("pk"))
    return sites.filter(
        ~Exists(settled), ~attempted(*Notice.ON_ITS_WAY, Notice.State.BOUNCED), state__in=Site.COLLECTED
    )
