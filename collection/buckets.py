"""Bucket definitions. Running them is the acquisition app's job."""

from django.utils.translation import gettext_lazy as _

from collection.models import Bucket, Collection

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


def add_standard_buckets(collection: Collection) -> None:
    Bucket.objects.bulk_create(
        Bucket(collection=collection, slug=slug, name=str(name), rule=rule) for slug, (name, rule) in STANDARD.items()
    )
