"""Bucket definitions, and when their crawls are scheduled. The acquisition app runs them."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from django.core.exceptions import ValidationError
from django.db.models import ProtectedError, RestrictedError
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from collection.models import Bucket, Collection
from core.db.ordering import free_slug
from core.text import folded

ONCE = "once"
STANDARD = {
    ONCE: (_("Once"), ""),
    "hourly": (_("Hourly"), "0 * * * *"),
    "four-hour": (_("Every four hours"), "0 */4 * * *"),
    "daily": (_("Daily"), "0 1 * * *"),
    "weekly": (_("Weekly"), "0 1 * * 0"),
    "monthly": (_("Monthly"), "0 1 1 * *"),
    "quarterly": (_("Quarterly"), "0 1 1 1,4,7,10 *"),
    "yearly": (_("Yearly"), "0 1 1 1 *"),
}
# What the Election 2002 reports call them.
_CODES = {
    "hourly": "1h",
    "four-hour": "4h",
    "daily": "24h",
    "weekly": "1w",
    "monthly": "1m",
    "quarterly": "3m",
    "yearly": "1y",
}
_IN_WORDS = {
    ONCE: _("As soon as a site is added"),
    "four-hour": _("At midnight, 04:00, 08:00 and so on"),
    "monthly": _("At 01:00 on the 1st"),
    "quarterly": _("At 01:00 on 1 Jan, Apr, Jul and Oct"),
    "yearly": _("At 01:00 on 1 January"),
}
SHORTEST_PERIOD = timedelta(minutes=5)


def add_standard_buckets(collection: Collection) -> None:
    Bucket.objects.bulk_create(
        Bucket(collection=collection, slug=slug, name=str(name), rule=rule) for slug, (name, rule) in STANDARD.items()
    )


def add_bucket(collection: Collection, name: str, rule: str) -> Bucket:
    """Add a custom bucket to the collection."""
    taken = [*collection.buckets.values_list("slug", flat=True), *_CODES.values()]
    return change_bucket(Bucket(collection=collection, slug=free_slug(name, taken, "bucket")), name, rule)


def change_bucket(bucket: Bucket, name: str, rule: str) -> Bucket:
    _require_own(bucket)
    name = " ".join(name.split())
    rule = _clean_rule(rule)
    others = bucket.collection.buckets.exclude(slug=bucket.slug).values_list("name", flat=True)
    if folded(name) in map(folded, others):
        raise ValidationError({"name": _("The collection already has a bucket of this name.")})
    if rule != bucket.rule:
        bucket.rule_since = timezone.now()
    bucket.name, bucket.rule = name, rule
    bucket.full_clean()
    bucket.save()
    return bucket


def delete_bucket(bucket: Bucket) -> None:
    _require_own(bucket)
    try:
        bucket.delete()
    except (ProtectedError, RestrictedError):
        raise ValidationError(
            _("This bucket has been used, so it is kept as part of the history. It does not run while it has no sites.")
        ) from None


def is_own(bucket: Bucket) -> bool:
    return bucket.slug not in STANDARD


def code_of(bucket: Bucket) -> str:
    """Return the bucket's name in exports."""
    return _CODES.get(bucket.slug, bucket.slug)


def in_words(bucket: Bucket) -> str:
    return str(_IN_WORDS.get(bucket.slug) or CronSim(bucket.rule, timezone.now()).explain())


def turns_after(bucket: Bucket, moment: datetime) -> Iterator[datetime]:
    """Yield the times of later crawls. When clocks change, a set hour runs once, and an hourly rule each real hour."""
    if bucket.rule:
        for turn in CronSim(bucket.rule, moment.astimezone(ZoneInfo(bucket.collection.time_zone))):
            if turn.astimezone(UTC) > moment:  # local times compare wrongly in the repeated hour
                yield turn.astimezone(UTC)


def turns_from(bucket: Bucket, moment: datetime) -> Iterator[datetime]:
    """Yield the times of the bucket's crawls from this moment on, including one at this very moment."""
    return turns_after(bucket, moment - timedelta(microseconds=1))


@lru_cache(256)
def period_of(rule: str) -> timedelta:
    """Return the shortest time between two crawls of a rule. "Once" counts as daily."""
    turns = islice(CronSim(rule, datetime(2000, 1, 1, tzinfo=UTC)), 300) if rule else ()
    return min((later - earlier for earlier, later in pairwise(turns)), default=timedelta(days=1))


def _require_own(bucket: Bucket) -> None:
    if not is_own(bucket):
        raise ValidationError(_("The standard buckets cannot be changed. Add a custom bucket instead."))


def _clean_rule(rule: str) -> str:
    parts = rule.split()
    rule = " ".join(parts)
    if len(parts) != 5:
        message = _("A rule has five parts: minute, hour, day of the month, month, day of the week. For example: %s")
        raise ValidationError({"rule": message % "30 6 * * MON-FRI"})
    try:
        first = next(CronSim(rule, timezone.now()), None)
    except (CronSimError, ValueError) as error:
        raise ValidationError({"rule": _("This rule cannot be read: %s.") % str(error).lower()}) from None
    if not first:
        raise ValidationError({"rule": _("This rule matches no date, so it would never run.")})
    if period_of(rule) < SHORTEST_PERIOD:
        raise ValidationError({"rule": _("A bucket can run at most every five minutes.")})
    return rule
