"""An imported revisit that only names its original must not show it to anyone from whom the original is closed."""

from django.db.models import Exists, F, OuterRef, Q

from access.policy import rules
from access.policy.decision import PUBLIC, closed_resources, none_of
from access.policy.rules import Condition
from acquisition.index import revisits
from acquisition.models import Capture, Reference
from core.db.id_lists import among

_OF_ONE_SITE = Q(named__capture__site=F("resource__capture__site"))


def would_open() -> Q:
    """Return a test of Reference. Within a site, only what closes one capture or address can set the two apart."""
    by_address = rules.per_url_rules(PUBLIC, "named__capture__", "named__key", "named__at")
    del by_address[Condition.TOO_RECENT]  # the revisit is the more recent
    closing = (
        *by_address.values(),
        Q(named__capture__withheld=True, resource__capture__withheld=False),
        Q(named__capture__staff_only=True, resource__capture__staff_only=False),
        Q(named__capture__state__in=(Capture.State.DELETED, Capture.State.FAILED)),
        Q(
            ~_OF_ONE_SITE,
            Exists(closed_resources(PUBLIC).filter(pk=OuterRef("named"))),
            resource__capture__site__published_at__isnull=False,
        ),
    )
    return ~Q(none_of(closing))


def review_for(site_ids: list[int]) -> None:
    """Review the links that a change to these sites can bear on."""
    in_one_place = _OF_ONE_SITE & Q(named__key=F("resource__key"))
    of_these = Q(resource__capture__site__in=among(site_ids)) if site_ids else Q()
    revisits.review(Reference.objects.filter(~in_one_place | of_these))
