"""Under opt-out, a site that is not open yet stays closed while its owner's reply waits in the inbox."""

from collections.abc import Iterable

from django.db.models import QuerySet

from access.models import Permission
from access.policy import permissions
from access.policy.decision import Condition, condition
from collection.models import Collection, Site
from collection.timeline import Actor
from core.batches import batches
from notification.models import Incoming

_FROM_OWNERS = (Incoming.Kind.OTHER, Incoming.Kind.COMMENT)


def hold(item: Incoming, site_ids: Iterable[int]) -> None:
    """Keep these sites from opening if the message is an undecided reply. One that is open already stays so."""
    if item.kind not in _FROM_OWNERS or item.state != Incoming.State.PENDING:
        return
    for batch in batches(site_ids):
        closed = Site.objects.filter(pk__in=batch).alias(now=condition()).exclude(now=Condition.OPEN)
        permissions.set_reply_waiting(list(closed.values_list("pk", flat=True)), True, None)


def release(items: QuerySet[Incoming], actor: Actor) -> None:
    """Stop holding the sites that wait for these messages alone. Call it just before they are closed."""
    permissions.set_reply_waiting(list(_waiting_for(items).values_list("site", flat=True)), False, actor)


def held_back_by(items: QuerySet[Incoming]) -> QuerySet[Site]:
    """Return the sites that can open under opt-out once these messages are closed with no answer."""
    silent = _waiting_for(items).filter(answer="", override=None, site__collection__policy=Collection.Policy.OPT_OUT)
    return Site.objects.filter(pk__in=silent.values("site"))


def _waiting_for(items: QuerySet[Incoming]) -> QuerySet[Permission]:
    filed = Incoming.sites.through.objects
    pending = filed.filter(incoming__kind__in=_FROM_OWNERS, incoming__state=Incoming.State.PENDING)
    these = pending.filter(incoming__in=items.values("pk"))
    others = pending.exclude(incoming__in=items.values("pk"))
    held = Permission.objects.filter(reply_is_waiting=True, site__in=these.values("site"))
    return held.exclude(site__in=others.values("site"))
