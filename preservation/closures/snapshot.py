"""A description of everything that closes content, in values that JSON can hold."""

from typing import Any

from django.conf import settings
from django.db.models import F, Q
from django.db.models.functions import Coalesce

from access.models import Permission, Sorting, Span, Takedown, UnlistedLink
from access.policy.decision import listed
from access.policy.move_guard import level_by_policy
from access.policy.permissions import details_of
from acquisition.models import Capture
from catalog.models import Record
from collection.models import Collection, ListedDetails, Site
from core.db.id_lists import among
from preservation.closures.people import describe_people
from preservation.erasure.ledger import FOLDER, account_details

TAKEDOWN_TERMS = ("url", "extent", "captured_from", "captured_until", "spares_reading_room", "reason")
SPAN_TERMS = ("level", "host", "low", "high", "parameter", "since", "before")
POLICY_TERMS = ("notice_days", *Permission.EMBARGO_FIELDS)
_PERMISSION_TERMS = [field.attname for field in Permission._meta.concrete_fields if field.name != "changed_at"]


def take_snapshot() -> dict[str, Any]:
    """Return the snapshot. A site's id comes with the time of its making, since ids are used again after a restore."""
    decided = Q(permission__isnull=False) | Q(record__state=Record.State.WITHDRAWN) | Q(merged_into__isnull=False)
    withdrawn = Record.objects.filter(state=Record.State.WITHDRAWN)
    hidden = Capture.objects.filter(Q(withheld=True) | Q(state=Capture.State.DELETED))
    divided = Sorting.objects.exclude(divided_at=None)
    reaching = Span.objects.filter(kind__in=[Span.Kind.ANSWER, Span.Kind.EMBARGO])
    owner = {"url": F("site__url"), "slug": F("site__collection__slug")}
    return {
        "collections": [_collection(each) for each in Collection.objects.all()],
        "takedowns": [_takedown(each) for each in Takedown.objects.filter(lifted_at=None)],
        "sites": list(Site.objects.filter(decided).values_list("pk", "created_at", "merged_into")),
        "moved": _moved(),
        "permissions": list(Permission.objects.values(*_PERMISSION_TERMS)),
        "private": list(ListedDetails.objects.filter(is_private=True).values_list("site", flat=True)),
        "withdrawals": list(withdrawn.values_list("site", "withdrawal_note")),
        "captures": list(hidden.values_list("pk", "requested_at")),
        "unsorted": list(Sorting.objects.filter(releases=True).values_list("capture", flat=True)),
        "divided": list(divided.values_list("capture", "capture__requested_at", "divided_at")),
        "staff_only": list(Capture.objects.filter(staff_only=True).values_list("pk", "requested_at")),
        "spans": list(reaching.values("kind", "embargo_until", "embargo_days", *SPAN_TERMS, **owner)),
        "revoked_links": list(UnlistedLink.objects.exclude(revoked_at=None).values_list("pk", "created_at")),
        "people": describe_people(),
        "erasures": {path.name: path.read_text() for path in (settings.CAPTURES_DIR / FOLDER).glob("*.json")},
    }


def _moved() -> list[dict[str, Any]]:
    """Describe how open each site is whose captures went to another collection, by a move or a join."""
    moved = Site.objects.filter(moved_at__isnull=False)
    rows = list(moved.values_list("pk", "created_at", Coalesce("merged_into", "pk")))
    if not rows:
        return []
    homes = Site.objects.filter(pk__in=among([home for _pk, _made, home in rows]))
    public = set(homes.filter(listed()).values_list("pk", flat=True))
    terms = {
        pk: {"slug": slug, "level": level, "is_listed": pk in public}
        for pk, slug, level in homes.values_list("pk", "collection__slug", level_by_policy())
    }
    return [{"site": pk, "made": made, **terms[home]} for pk, made, home in rows]


def _collection(collection: Collection) -> dict[str, Any]:
    details = details_of(collection)
    return {
        "slug": collection.slug,
        "policy": collection.policy,
        "details": {name: getattr(details, name) for name in POLICY_TERMS},
        "datasets": details.datasets,
        "is_launched": bool(collection.launched_at),
        "launched_types": list(collection.producer_types.exclude(launched_at=None).values_list("pk", flat=True)),
    }


def _takedown(takedown: Takedown) -> dict[str, Any]:
    return {
        "slug": takedown.collection.slug,
        "terms": {name: getattr(takedown, name) for name in TAKEDOWN_TERMS},
        "author": account_details(takedown.created_by),
        "spans": list(takedown.spans.values(*SPAN_TERMS)),
    }
