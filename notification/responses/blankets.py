"""Blanket permissions: one answer for a domain's sites, which yields to any answer for a site itself."""

from collections import defaultdict
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from access.policy import permissions
from collection.audit.watching import changing
from collection.models import Collection, Site
from collection.timeline import Actor
from core.batches import batches
from core.text import one_line
from crawler.urls import host_of, resolve, target_of, without_www
from notification.models import Blanket, Progress
from notification.responses.permission_sync import ensure_progress


@transaction.atomic
def add_blanket(collection: Collection, actor: Actor, *, domain: str, answer: str, source: str) -> Blanket:
    typed = domain.strip().lstrip("*.")
    url = resolve("https://example.org/", typed if "://" in typed else f"https://{typed}")
    if not typed or not url or "@" in typed or target_of(url) != "/":
        raise ValidationError({"domain": _("Enter only a domain, such as example.org.")})
    blanket = Blanket(collection=collection, domain=_host(url), answer=answer, source=one_line(source))
    blanket.clean_fields(exclude=["created_by", "withdrawn_at"])
    if collection.blankets.filter(domain=blanket.domain, withdrawn_at=None).exists():
        raise ValidationError({"domain": _("This domain already has a blanket permission. Withdraw that one first.")})
    blanket.created_by = actor
    blanket.save()
    apply_blankets(list(collection.sites.filter(url__contains=blanket.domain).values_list("pk", flat=True)), actor)
    return blanket


@transaction.atomic
def withdraw(blankets: QuerySet[Blanket], actor: Actor) -> int:
    chosen = Blanket.objects.filter(pk__in=blankets.values("pk"), withdrawn_at=None)
    site_ids = list(Progress.objects.filter(blanket__in=chosen).values_list("site", flat=True))
    with changing(Blanket.objects.filter(pk__in=list(chosen.values_list("pk", flat=True)))):
        count = chosen.update(withdrawn_at=timezone.now())
    apply_blankets(site_ids, actor)
    return count


@transaction.atomic
def apply_blankets(site_ids: Iterable[int], actor: Actor) -> None:
    """Put each site under the nearest blanket over its address, or take it from one that no longer covers it."""
    every = list(Blanket.objects.all())
    if not every:
        return
    in_force = {(each.collection_id, each.domain): each for each in every if not each.withdrawn_at}
    sites = Site.objects.filter(state__in=Site.COLLECTED, collection__in={each.collection_id for each in every})
    facts = ("permission__answer", "permission__source", "notice_progress__blanket", "notice_progress__blanket_source")
    for batch in batches(site_ids):
        moves: dict[Blanket | None, list[int]] = defaultdict(list)
        rows = sites.filter(pk__in=batch).values_list("pk", "collection", "url", *facts)
        for pk, collection, url, answer, source, held, written in rows:
            labels = _host(url).split(".")
            over = (in_force.get((collection, ".".join(labels[start:]))) for start in range(len(labels)))
            nearest = next(filter(None, over), None)
            is_ours = held and source == written
            if (nearest and not answer) or (is_ours and held != (nearest and nearest.pk)):
                moves[nearest].append(pk)
        for blanket, ids in moves.items():
            ensure_progress(ids)
            words = str(blanket)[:500] if blanket else ""
            Progress.objects.filter(site__in=ids).update(blanket=blanket, blanket_source=words)
            permissions.record_answer(ids, blanket.answer if blanket else "", actor, source=words)


def _host(url: str) -> str:
    return without_www(host_of(url)).partition(":")[0].rstrip(".")
