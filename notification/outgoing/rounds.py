"""Drafting, releasing, resuming and stopping rounds."""

from hashlib import sha256
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, TextChoices, Value, When
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from access.policy.rules import today
from collection.models import Collection, Site
from collection.timeline import Actor, note
from core.batches import batches
from core.jobs import enqueue_on_commit
from core.text import one_line
from crawler.urls import target_of
from notification import tasks
from notification.contacts.recipients import TO_ADDRESS, keep_guesses, next_recipients
from notification.models import ASKING, Attempt, LetterKind, Notice, Round
from notification.outgoing import delivery_status
from notification.outgoing.letters import ABOUT_ROBOTS, letter_of, versions_of
from notification.outgoing.queue import Order, failed_attempts, lock_collection, queue
from notification.outgoing.robots_paths import blocked_paths
from notification.responses import outcomes

MAX_SITES = 50_000
MAX_SITES_ABOUT_ROBOTS = 1000  # each site's crawl log is read


class LeftOut(TextChoices):
    UNAPPROVED = "unapproved", gettext_lazy("Not approved")
    LISTED = "listed", gettext_lazy("Only listed here: its home collection writes to the owner")
    ANSWERED = "answered", gettext_lazy("The owner has answered")
    ON_ITS_WAY = "on-its-way", gettext_lazy("A message is on its way, or may have been sent")
    HAD_IT = "had-it", gettext_lazy("The owner has had this letter, or other notice")
    NOT_NOTICED = "not-noticed", gettext_lazy("The owner has not had a first notice")
    EXHAUSTED = "exhausted", gettext_lazy("Three attempts have failed")
    NO_ADDRESS = "no-address", gettext_lazy("No e-mail address that works")
    NOT_BLOCKED = "not-blocked", gettext_lazy("Nothing in the last capture was blocked by robots.txt")


@transaction.atomic
def draft_round(
    collection: Collection,
    sites: QuerySet[Site],
    kind: str,
    actor: Actor,
    *,
    name: str = "",
    paths: list[str] | None = None,
) -> Round:
    """Draft a round, in the order of the producer types and high priority first. `paths` are for robots.txt."""
    if kind not in LetterKind.values:
        raise ValidationError({"kind": _("Choose one of: %s.") % ", ".join(LetterKind.values)})
    chosen = collection.sites.filter(pk__in=sites.values("pk"))
    limit = MAX_SITES_ABOUT_ROBOTS if kind in ABOUT_ROBOTS else MAX_SITES
    if not 0 < chosen.count() <= limit:
        raise ValidationError(_("Choose from 1 to %s sites for a round of this letter.") % f"{limit:,}")
    name = one_line(name)[:200] or f"{LetterKind(kind).label}, {date_format(today(), 'j F Y')}"
    made = Round.objects.create(collection=collection, kind=kind, name=name, created_by=actor)
    order = (F("producer__type__position").asc(nulls_last=True), "producer__type", "-high_priority", "sort_name")
    judged: list[Any] = list(chosen.annotate(reason=_reason(kind)).order_by(*order).only(*TO_ADDRESS))
    left_out = {site.pk: site.reason for site in judged if site.reason}
    wanted = [site for site in judged if not site.reason]
    recipients = next_recipients(collection, wanted)
    failed = failed_attempts([site.pk for site in wanted]) if kind not in ABOUT_ROBOTS else {}
    orders = []
    for site in wanted:
        if site.pk not in recipients:
            left_out[site.pk] = LeftOut.NO_ADDRESS.value
            continue
        site_paths = paths or _paths(site, kind)
        if site_paths or kind != LetterKind.UNBLOCK:
            orders.append(Order(site, recipients[site.pk], failed.get(site.pk, 0) + 1, site_paths))
        else:
            left_out[site.pk] = LeftOut.NOT_BLOCKED.value
    queue(collection, kind, orders, made)
    _leave_out(made, left_out)
    return made


@transaction.atomic
def draft_robots_letter(site: Site, kind: str, paths: list[str], actor: Actor) -> Round:
    chosen = Site.objects.filter(pk=site.pk)
    made = draft_round(site.collection, chosen, kind, actor, name=f"robots.txt: {site}", paths=paths)
    if made.left_out:
        raise ValidationError(_("The letter cannot be drafted. %s.") % LeftOut(next(iter(made.left_out))).label)
    note([site.pk], actor, "round", _("Drafted: %s") % made.get_kind_display())
    return made


@transaction.atomic
def release(draft: Round, actor: Actor, *, shown: str = "") -> int:
    """Queue a draft's messages, and return their number. Sites written to or answered since are left out.

    `shown` is the `letter_mark` of the preview that the person read.
    """
    _lock(draft, [Round.State.DRAFT], _("This round has been released already."))
    if shown and shown != letter_mark(draft):
        raise ValidationError(_("The letter was changed after you opened this page. Read it again, then release."))
    attempts = Attempt.objects.filter(notice__round=draft)
    stale = Site.objects.filter(pk__in=attempts.values("site")).annotate(reason=_reason(draft.kind)).exclude(reason="")
    reasons = dict(stale.values_list("pk", "reason"))
    for batch in batches(reasons):
        attempts.filter(site__in=batch).delete()
    draft.notices.filter(attempts=None).delete()
    count = draft.notices.update(state=Notice.State.QUEUED)
    if not count:
        raise ValidationError(_("There is nobody to write to in this round."))
    included = list(attempts.select_related("site", "notice").only("site__url", "site__producer", "notice__address"))
    keep_guesses([(each.site, each.notice.address) for each in included])
    letter = letter_of(draft.collection, draft.kind)
    draft.subject, draft.text = letter.subject, letter.text
    draft.versions = versions_of(draft.collection, draft.kind)
    _leave_out(draft, reasons)
    draft.state = Round.State.RELEASED
    draft.released_by = actor
    draft.released_at = timezone.now()
    draft.save()
    note([each.site_id for each in included], actor, "round", _("Included in the round “%s”") % draft)
    enqueue_on_commit(tasks.send_notices)
    return count


def letter_mark(draft: Round) -> str:
    """Return a short text that changes whenever the wording that the draft would send does."""
    return sha256(repr(versions_of(draft.collection, draft.kind)).encode()).hexdigest()[:16]


@transaction.atomic
def resume(paused: Round, actor: Actor) -> int:
    """Resume a paused round, and try its refused messages again. Return how many messages wait."""
    _lock(paused, [Round.State.PAUSED], _("This round is not paused."))
    Round.objects.filter(pk=paused.pk).update(state=Round.State.RELEASED, pause_reason="")
    delivery_status.send_again(paused.notices.filter(state=Notice.State.REFUSED), actor)
    paused.notices.exclude(refusal="").update(refusal="", not_before=None)
    waiting = paused.notices.filter(state=Notice.State.QUEUED)
    note(delivery_status.site_ids_of(waiting), actor, "round", _("The round “%s” was resumed") % paused)
    enqueue_on_commit(tasks.send_notices)
    return waiting.count()


@transaction.atomic
def stop(released: Round, actor: Actor) -> int:
    """Cancel a round's unsent messages, and the further attempts and reminders that would have followed."""
    _lock(released, [Round.State.RELEASED, Round.State.PAUSED], _("Only a released round can be stopped."))
    waiting = released.notices.filter(state=Notice.State.QUEUED)
    site_ids = delivery_status.site_ids_of(waiting)
    note(site_ids, actor, "round", _("The round “%s” was stopped before this owner was written to") % released)
    released.state = Round.State.STOPPED
    released.save(update_fields=["state"])
    return waiting.update(state=Notice.State.CANCELLED, detail="")


@transaction.atomic
def discard(draft: Round) -> None:
    _lock(draft, [Round.State.DRAFT], _("A round cannot be discarded once it has been released."))
    draft.delete()


@transaction.atomic
def remove_drafts(draft: Round, notices: QuerySet[Notice]) -> int:
    lock_collection(draft.collection)
    chosen = draft.notices.filter(pk__in=notices.values("pk"), state=Notice.State.DRAFT)
    return chosen.delete()[1].get("notification.Notice", 0)


def sites_left_out(shown: Round, limit: int) -> list[tuple[str, int, list[Site]]]:
    """Return each reason for leaving sites out, with how many it left out and the first `limit` of them."""
    ids = {reason: shown.left_out_sites.get(reason, [])[:limit] for reason in shown.left_out}
    sites = Site.objects.only("url").in_bulk([pk for some in ids.values() for pk in some])
    return [
        (str(LeftOut(reason).label), count, [sites[pk] for pk in ids[reason] if pk in sites])
        for reason, count in shown.left_out.items()
    ]


def _leave_out(draft: Round, reasons: dict[int, str]) -> None:
    """Add these sites, given by id, to those that the round leaves out."""
    for pk, reason in reasons.items():
        draft.left_out[reason] = draft.left_out.get(reason, 0) + 1
        draft.left_out_sites.setdefault(reason, []).append(pk)
    draft.save(update_fields=["left_out", "left_out_sites"])


def _lock(target: Round, states: list[str], error: str) -> None:
    """Lock the round's collection, and raise `error` unless the round is in one of these states."""
    lock_collection(target.collection)
    if not Round.objects.filter(pk=target.pk, state__in=states).exists():
        raise ValidationError(error)


def _paths(site: Site, kind: str) -> list[str]:
    if kind == LetterKind.UNBLOCK:
        return blocked_paths(site)
    return [target_of(site.url)] if kind == LetterKind.BLOCK else []


def _reason(kind: str) -> Case:
    """Return an expression for why a site does not get this letter, which is empty if it does."""
    tests = {LeftOut.UNAPPROVED: ~Q(state__in=Site.COLLECTED), LeftOut.LISTED: Q(listing_of__isnull=False)}
    if kind not in ABOUT_ROBOTS:
        tests[LeftOut.ANSWERED] = outcomes.answered()
    tests[LeftOut.ON_ITS_WAY] = outcomes.attempted(*Notice.ON_ITS_WAY, kinds=ASKING if kind in ASKING else [kind])
    if kind in ASKING:
        had_it = outcomes.attempted(Notice.State.SENT, kinds=[kind])
        tests[LeftOut.HAD_IT] = had_it | outcomes.reached() if kind == LetterKind.NOTICE else had_it
        tests[LeftOut.EXHAUSTED] = outcomes.out_of_attempts()
    elif kind == LetterKind.REMINDER:
        tests[LeftOut.NOT_NOTICED] = ~outcomes.reached()
    return Case(*(When(test, then=Value(reason.value)) for reason, test in tests.items()), default=Value(""))
