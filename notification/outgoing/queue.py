"""Putting sites into messages: one for each address."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max

from collection.models import Collection, Site
from core.batches import batches
from core.db.writers import insert
from notification.contacts.recipients import Recipient, keep_guesses
from notification.models import Attempt, Notice, Round
from notification.responses.outcomes import attempts_in


class Order(NamedTuple):
    """A request to write to one site's owner."""

    site: Site
    recipient: Recipient
    number: int = 1
    paths: Sequence[str] = ()


@transaction.atomic
def queue(collection: Collection, kind: str, orders: Sequence[Order], within: Round | None = None) -> None:
    """Queue one message for each address, or join a like one that still waits. A draft round's are drafts."""
    is_draft = within is not None and within.state == Round.State.DRAFT
    state = Notice.State.DRAFT if is_draft else Notice.State.QUEUED
    by_address: dict[str, list[Order]] = defaultdict(list)
    for order in orders:
        by_address[order.recipient.address].append(order)
    for batch in batches(by_address):
        alike = collection.notices.filter(round=within, kind=kind, state=state, address__in=batch, claimed_at=None)
        notices = {notice.address: notice for notice in alike.select_for_update()}
        common = {"collection": collection, "round": within, "kind": kind, "state": state}
        new = [Notice(address=to, name=_one_name(by_address[to]), **common) for to in batch if to not in notices]
        insert(new)
        notices |= {notice.address: notice for notice in new}
        attempts = (
            Attempt(notice=notices[address], site=order.site, number=order.number, paths=list(order.paths))
            for address in batch
            for order in by_address[address]
        )
        Attempt.objects.bulk_create(attempts, ignore_conflicts=True)
    if not is_draft:
        keep_guesses([(order.site, order.recipient.address) for order in orders])


def failed_attempts(site_ids: Sequence[int]) -> dict[int, int]:
    """Return, by site id, how many attempts to give notice have bounced."""
    failed = attempts_in(Notice.State.BOUNCED).order_by()
    counts: dict[int, int] = {}
    for batch in batches(site_ids):
        counts.update(failed.filter(site__in=batch).values_list("site").annotate(Max("number")))
    return counts


def lock_collection(collection: Collection) -> None:
    """Keep others from deciding whom to write to in this collection, until the transaction ends."""
    list(Collection.objects.select_for_update(no_key=True).filter(pk=collection.pk).values_list("pk"))


def _one_name(orders: list[Order]) -> str:
    names = {order.recipient.name for order in orders} - {""}
    return names.pop() if len(names) == 1 else ""
