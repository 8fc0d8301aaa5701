from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import ngettext_lazy

from collection.models import Collection, Site
from collection.needs import Need
from collection.permissions import Ability
from notification import outcomes
from notification.models import Incoming, Notice, Round


def _pending() -> QuerySet[Incoming]:
    return Incoming.objects.filter(state=Incoming.State.PENDING)


def _with_unmatched_mail() -> QuerySet[Collection]:
    """It belongs to none, so each collection that writes to owners is told; of a takedown request, all are."""
    unmatched = _pending().filter(collection=None)
    writes = Exists(Notice.objects.filter(collection=OuterRef("pk")))
    is_urgent = Exists(unmatched.filter(kind=Incoming.Kind.TAKEDOWN))
    return Collection.objects.filter(Q(writes) | Q(is_urgent), Exists(unmatched))


def _undeliverable() -> QuerySet[Site]:
    failed = Notice.objects.filter(state=Notice.State.BOUNCED).values("attempts__site")
    return outcomes.needing_contact(Site.objects.filter(pk__in=failed))


NEEDS = [
    Need(
        Ability.CURATE,
        lambda: _pending().filter(kind=Incoming.Kind.TAKEDOWN),
        ngettext_lazy("%d takedown request awaits a decision", "%d takedown requests await a decision"),
        "notification:inbox",
        "?state=pending&kind=takedown",
    ),
    Need(
        Ability.CURATE,
        lambda: _pending().exclude(kind=Incoming.Kind.TAKEDOWN),
        ngettext_lazy("%d message from an owner is in the inbox", "%d messages from owners are in the inbox"),
        "notification:inbox",
        "?state=pending",
    ),
    Need(
        Ability.CURATE,
        _with_unmatched_mail,
        ngettext_lazy("The inbox holds mail that matches no site", "The inbox holds mail that matches no site"),
        "notification:inbox",
        "?state=pending&matched=no",
        collection="pk",
    ),
    Need(
        Ability.CURATE,
        lambda: Round.objects.filter(state=Round.State.DRAFT),
        ngettext_lazy("%d round of letters awaits release", "%d rounds of letters await release"),
        "notification:rounds",
        "?state=draft",
    ),
    Need(
        Ability.CURATE,
        lambda: Notice.objects.filter(state=Notice.State.UNKNOWN),
        ngettext_lazy("%d message may not have been sent", "%d messages may not have been sent"),
        "notification:notices",
        "?state=unknown",
    ),
    Need(
        Ability.CURATE,
        _undeliverable,
        ngettext_lazy("%d site needs a contact that works", "%d sites need a contact that works"),
        "notification:worklist",
        "?outcome=undeliverable",
    ),
]
