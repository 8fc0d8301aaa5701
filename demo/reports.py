"""Two months of invented readers, and a monthly mail to an invented director."""

import random
from collections import Counter
from dataclasses import asdict

from django.db import transaction

from access.models import Use
from collection.models import Collection
from dashboard.models import ReportMail, Tally
from dashboard.reports.mail import set_mail
from dashboard.reports.periods import DAY, midnight, today
from dashboard.reports.tallies import Holdings, take_tally

DAYS = 60
_WEIGHTS = {Use.Kind.RECORD_VIEW: 8, Use.Kind.SEARCH: 5, Use.Kind.REPLAYED_PAGE: 14, Use.Kind.DOWNLOAD: 1}


@transaction.atomic
def add_reports(collection: Collection) -> None:
    """Invent the readers' use. The sites and captures are the demo's real ones, so they all came today."""
    first = today() - DAYS * DAY
    chance = random.Random(2002)
    Collection.objects.filter(pk=collection.pk).update(created_at=midnight(first))
    empty = {"counted_at": midnight(today()), "stored_bytes": 0, "holdings": asdict(Holdings())}
    Tally.objects.update_or_create(collection=collection, day=first, defaults=empty)
    take_tally(collection, today())
    sites = list(collection.sites.exclude(published_at=None).order_by("pk").values_list("pk", flat=True))
    fame = [1 / rank for rank, _site in enumerate(sites, 1)]
    counts: Counter[tuple[int, int | None, str]] = Counter()
    for day in range(DAYS + 1):
        for kind in chance.choices(list(_WEIGHTS), list(_WEIGHTS.values()), k=chance.randint(10, 30) + 2 * day):
            counts[day, None, kind] += 1
            if kind != Use.Kind.SEARCH:
                counts[day, chance.choices(sites, fame)[0], kind] += 1
    Use.objects.bulk_create(
        Use(day=first + day * DAY, collection=collection, site_id=site, kind=kind, count=count)
        for (day, site, kind), count in counts.items()
    )
    set_mail(ReportMail(collection=collection), ReportMail.Frequency.MONTHLY, ["director@library.example"], None)
