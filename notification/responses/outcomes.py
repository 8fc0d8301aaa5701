"""Where each site stands with its owner, as tests that the database can make."""

from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from access.models import Answer, Permission
from access.policy.rules import today
from collection.models import Collection, Contact, ProducerType, Site
from core.web.listing import Badge
from notification.models import ASKING, Attempt, Notice, NoticeSettings
from notification.preferences import settings_of

UNNOTIFIED = "untold"  # in URLs, the filter for `unnotified`


class Outcome(TextChoices):
    NO_CONTACT = "no-contact", _("No contact")
    UNSENT = "unsent", _("Not sent yet")
    SENT = "sent", _("Sent")
    UNDELIVERABLE = "undeliverable", _("Undeliverable")
    SILENT = "silent", _("Silent")
    GRANTED = "granted", _("Granted")
    RESTRICTED = "restricted", _("Restricted")
    REFUSED = "refused", _("Refused")


_TONES = {"granted": "good", "sent": "good", "silent": "busy", "restricted": "busy", "undeliverable": "bad"}


class Tally(NamedTuple):
    producer_type: ProducerType | None
    counts: dict[str, int]  # by outcome, in their order

    @property
    def total(self) -> int:
        return sum(self.counts.values())


def badge_of(outcome: str) -> Badge:
    return Badge(str(Outcome(outcome).label), "bad" if outcome == Outcome.REFUSED else _TONES.get(outcome, ""))


def collected(collection: Collection) -> QuerySet[Site]:
    """Return the sites whose owners the collection deals with. A listed site's owner hears from its home alone."""
    return collection.sites.filter(state__in=Site.COLLECTED, listing_of=None)


def attempts_in(*states: str, kinds: Any = ASKING, where: Q | None = None) -> QuerySet[Attempt]:
    """Return the attempts of such notices. With a join, SQLite would go through all these notices for each site."""
    notices = Notice.objects.filter(where or Q(), pk=OuterRef("notice"), state__in=states, kind__in=kinds)
    return Attempt.objects.filter(Exists(notices))


def attempted(*states: str, kinds: Any = ASKING, where: Q | None = None) -> Q:
    return Q(Exists(attempts_in(*states, kinds=kinds, where=where).filter(site=OuterRef("pk"))))


def answered() -> Q:
    return Q(Exists(Permission.objects.filter(site=OuterRef("pk")).exclude(answer="")))


def reached() -> Q:
    """Match the sites whose owners really had notice. Failed attempts that count as notice reached nobody."""
    noticed = Permission.objects.filter(site=OuterRef("pk"), noticed_on__isnull=False)
    return Q(Exists(noticed.exclude(site__notice_progress__last_resort=NoticeSettings.LastResort.NOTICE)))


def has_contact(**lookups: Any) -> Q:
    return Q(Exists(Contact.objects.filter(producer=OuterRef("producer"), **lookups).exclude(works=False)))


def out_of_attempts() -> Q:
    """Match the sites with three bounced attempts, and no e-mail contact added or corrected since the last."""
    newer = Contact.objects.filter(
        producer=OuterRef("site__producer"), kind=Contact.Kind.EMAIL, changed_at__gt=OuterRef("notice__created_at")
    )
    last = attempts_in(Notice.State.BOUNCED).filter(site=OuterRef("pk"), number__gte=Attempt.MAX_TRIES)
    return Q(Exists(last.filter(~Exists(newer.exclude(works=False)))))


def outcome(collection: Collection) -> Case:
    """Return an expression for a site's outcome."""
    waited = today() - timedelta(settings_of(collection).answer_days)
    granted = Q(permission__answer=Answer.GRANTED)
    noticed = Q(permission__noticed_on__isnull=False) & (
        Q(notice_progress=None) | ~Q(notice_progress__last_resort=NoticeSettings.LastResort.NOTICE)
    )
    tests = [
        (Outcome.REFUSED, Q(permission__answer=Answer.REFUSED)),
        (Outcome.RESTRICTED, Q(permission__answer=Answer.READING_ROOM)),
        (Outcome.RESTRICTED, granted & Q(permission__embargo_until__gt=today())),
        (Outcome.RESTRICTED, granted & Q(permission__owner_embargo_until__gt=today())),
        (Outcome.GRANTED, granted),
        (Outcome.SILENT, noticed & Q(permission__noticed_on__lte=waited)),
        (Outcome.SENT, noticed),
        (Outcome.UNSENT, attempted(*Notice.ON_ITS_WAY, Notice.State.FILED)),
        (Outcome.UNDELIVERABLE, attempted(Notice.State.BOUNCED)),
        (Outcome.UNSENT, has_contact()),
    ]
    return Case(*(When(test, then=Value(each.value)) for each, test in tests), default=Value(Outcome.NO_CONTACT.value))


def with_outcomes(collection: Collection) -> QuerySet[Any]:
    return collected(collection).annotate(outcome=outcome(collection))


def unreached(sites: QuerySet[Site]) -> QuerySet[Site]:
    """Return the sites with no answer, no notice, and none on its way."""
    return sites.filter(
        ~answered(), ~reached(), ~attempted(*Notice.ON_ITS_WAY), state__in=Site.COLLECTED, listing_of=None
    )


def unnotified(sites: QuerySet[Site]) -> QuerySet[Site]:
    """Return the sites with no notice, answer, override or message on its way. A bounce needs a contact instead."""
    settled = Permission.objects.exclude(answer="", noticed_on=None, override=None).filter(site=OuterRef("pk"))
    written_to = attempted(*Notice.ON_ITS_WAY, Notice.State.BOUNCED)
    return sites.filter(~Exists(settled), ~written_to, state__in=Site.COLLECTED, listing_of=None)


def needing_contact(sites: QuerySet[Site]) -> QuerySet[Site]:
    """Return the worklist: the sites whose owners no known e-mail address will reach."""
    return unreached(sites).filter(~has_contact(kind=Contact.Kind.EMAIL) | out_of_attempts())


def tallies(collection: Collection) -> list[Tally]:
    """Count the outcomes for each producer type that has sites."""
    counts: dict[int | None, Counter[str]] = defaultdict(Counter)
    for kind, each, count in with_outcomes(collection).values_list("producer__type", "outcome").annotate(Count("pk")):
        counts[kind][each] = count
    kinds = {kind.pk: kind for kind in collection.producer_types.all()}
    return [
        Tally(kinds.get(pk or 0), {each: counts[pk][each] for each in Outcome.values})
        for pk in [*kinds, None]
        if pk in counts
    ]
