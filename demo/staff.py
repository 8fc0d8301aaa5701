"""The demo's fictional people: one of the staff for each role, and two months of readers for the reports."""

import random
import secrets
from collections import Counter
from dataclasses import asdict

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User
from django.db import transaction

from access.models import Use
from collection.accounts.people import add_roles
from collection.models import Collection, Role
from dashboard.models import ReportMail, Tally
from dashboard.reports.mail import set_mail
from dashboard.reports.periods import DAY, midnight, today
from dashboard.reports.tallies import Holdings, take_tally

_STAFF = {
    Role.Name.CURATOR: "Cora Example",
    Role.Name.NOMINATOR: "Noel Example",
    Role.Name.ACQUISITION: "Ada Example",
    Role.Name.REVIEWER: "Rex Example",
    Role.Name.CATALOGUER: "Cato Example",
    Role.Name.PARTNER: "Pat Example",
    Role.Name.AGENT: "Crawlco Example",
    Role.Name.RESEARCHER: "Rhea Example",
}
_DOMAIN = "@library.example"


def add_staff(collection: Collection) -> None:
    for role, name in _STAFF.items():
        username = name.split()[0].lower()
        add_roles(User.objects.create_user(username, username + _DOMAIN, first_name=name), collection, [role])


def accounts_to_try() -> str:
    """Return the accounts, as text for the terminal. The password is random, as a whole network may reach the demo."""
    kept = settings.DATA_DIR / "demo-password"
    if not kept.exists():
        kept.write_text("-".join(secrets.token_hex(2) for _ in range(3)))
    password = kept.read_text()
    staff = User.objects.filter(email__endswith=_DOMAIN, is_superuser=False)
    staff.filter(password__startswith=UNUSABLE_PASSWORD_PREFIX).update(password=make_password(password))
    roles = Role.objects.filter(user__in=staff).select_related("user").order_by("pk")
    lines = dict.fromkeys(f"  {role.user.username:8}{role}" for role in roles)  # Cora curates both collections
    return "\n".join(["", f"To try a role, sign in as one of these, with the password {password}", *lines, ""])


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
