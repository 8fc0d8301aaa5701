"""What imports bring to sites that are open already. access.policy.withholding notes it."""

from django.db.models import QuerySet

from acquisition.models import Capture, WarcImport
from collection.models import Site


def open_sites_of(source: WarcImport) -> QuerySet[Site]:
    """Return the sites to whose readers this import brings something."""
    return Site.objects.filter(captures__opening_imports=source).distinct().order_by("pk")


def held_captures() -> QuerySet[Capture]:
    """Return the imported captures that are withheld until someone says that they may be public."""
    held = Capture.objects.filter(opening_imports__holds_captures=True, withheld=True, state=Capture.State.FINISHED)
    return held.select_related("site__producer").order_by("pk")
