"""Recording notices, owners' answers, embargoes and overrides. Each takes effect at once."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from access.models import Answer, Audience, Level, Permission, PolicyDetails
from access.models.permissions import Embargo
from access.policy import surt_ranges
from access.policy.rules import today
from access.signals import access_changed, answers_recorded
from collection.audit.watching import changing
from collection.models import Collection, Site
from collection.sites.listings import homes_of
from collection.timeline import Actor, note
from core.batches import batches
from core.text import printable

_LEFT_BY = {Answer.REFUSED.value: Level.STAFF, Answer.READING_ROOM.value: Level.READING_ROOM}
_OPENNESS = [Answer.REFUSED.value, Answer.READING_ROOM.value, "", Answer.GRANTED.value]


def permission_of(site: Site) -> Permission:
    """Return the site's permission, which is unsaved if nothing has been recorded yet."""
    return Permission.objects.filter(site=site).first() or Permission(site=site)


def locked_permission_of(site: Site) -> Permission:
    """Return the site's permission, which nobody else can change until the transaction ends."""
    Permission.objects.bulk_create([Permission(site=site)], ignore_conflicts=True)
    return Permission.objects.select_for_update().get(site=site)


def details_of(collection: Collection) -> PolicyDetails:
    return PolicyDetails.objects.filter(collection=collection).first() or PolicyDetails(collection=collection)


def record_notice(site_ids: Iterable[int], on: date | None, actor: Actor, *, first_only: bool = False) -> int:
    """Record the day of notice, or with None take it back, as after a bounce. Return how many sites changed.

    With `first_only`, a site that has had notice keeps its date, so that a reminder does not restart the count.
    """
    _not_future("noticed_on", on)
    text = _("Notice given on %s") % date_format(on, "j F Y") if on else _("Notice taken back")
    only = Q(noticed_on=None) if first_only else Q()
    return _change(_at_home(site_ids), {"noticed_on": on}, actor, "notice", text, only)


def record_answer(
    site_ids: Iterable[int], answer: str, actor: Actor, *, source: str = "", on: date | None = None
) -> int:
    """Record an `Answer` and where it came from, or with "" take it back. Return how many sites changed.

    A site has one answer, at its home. Through a listing, an answer reaches it only if it is stricter.
    """
    _not_future("answered_on", on)
    site_ids = _at_home(site_ids, answer)
    source = printable(source).strip() if answer else ""
    values = {"answer": answer, "source": source, "answered_on": (on or today()) if answer else None}
    said = Permission(answer=answer).get_answer_display()
    text = _("The owner's answer: %s") % said if answer else _("The owner's answer was taken back")
    return _change(site_ids, values, actor, "answer", text + (source and f" ({source})"))


def set_embargo(
    site_ids: Iterable[int],
    actor: Actor,
    *,
    days: int | None = None,
    until: date | None = None,
    spares_reading_room: bool = False,
) -> int:
    """Set the staff's embargo, or with neither `days` nor `until` lift it. The owner's and the collection's stay."""
    values = dict(zip(Permission.EMBARGO_FIELDS, (days, until, spares_reading_room), strict=True))
    words = Permission(**values).embargo
    return _change(site_ids, values, actor, "embargo", _("Embargo %s") % words if words else _("Embargo lifted"))


def set_owner_embargo(site_ids: Iterable[int], until: date | None, actor: Actor) -> int:
    """Set the embargo that the owner asked for, which binds the reading room too. None lifts it."""
    text = _("The owner's embargo: until %s") % date_format(until, "j F Y") if until else _("Owner's embargo lifted")
    ids = list(site_ids)
    values = {"owner_embargo_until": until}
    if until and (homes := homes_of(ids)):  # through a listing it can only grow
        _change(sorted(set(homes.values())), values, actor, "embargo", text, ~Q(owner_embargo_until__gte=until))
    return _change(ids, values, actor, "embargo", text)


def set_reply_waiting(site_ids: Iterable[int], is_waiting: bool, actor: Actor) -> int:
    """Note whether a reply from the owner awaits a decision. The inbox writes the timeline's entries."""
    return _change(site_ids, {"reply_is_waiting": is_waiting}, actor, "reply", "")


def set_override(site_ids: Iterable[int], level: int | None, reason: str, actor: Actor) -> int:
    """Set a `Level` that takes precedence over the policy and the owner's answer. None removes it."""
    reason = "" if level is None else printable(reason).strip()
    if level is not None and not reason:
        raise ValidationError({"override_reason": _("Give the reason for the override.")})
    words = {"level": Permission(override=level).get_override_display(), "reason": reason}
    text = _("Override removed") if level is None else _("Override: %(level)s (%(reason)s)") % words
    return _change(site_ids, {"override": level, "override_reason": reason}, actor, "override", text)


@transaction.atomic
def close_as_private(site_ids: list[int], source: str, actor: Actor) -> None:
    """Keep sites for staff alone, because the list `source` says that they are private."""
    set_override(site_ids, Level.STAFF, _("It is private in the list %s") % source[:300], actor)
    surt_ranges.refresh_sites(site_ids)  # also for those that had this override already


@transaction.atomic
def set_policy(collection: Collection, actor: Actor, policy: str, **details: Any) -> None:
    """Change the collection's policy. `details` are fields of PolicyDetails."""
    stored = details_of(collection)
    if policy == collection.policy and all(getattr(stored, name) == value for name, value in details.items()):
        return
    if policy not in Collection.Policy.values:
        raise ValidationError({"policy": _("Choose one of: %s.") % ", ".join(Collection.Policy.values)})
    vars(stored).update(details)
    stored.full_clean()
    stored.save()
    collection.policy = policy
    collection.save(update_fields=["policy"])
    site_ids = list(collection.sites.values_list("pk", flat=True))
    note(site_ids, actor, "policy", _("The collection's policy is now: %s") % " ".join(policy_in_words(collection)))
    access_changed.send(Permission, site_ids=site_ids, actor=actor)


@transaction.atomic
def set_dataset_audience(collection: Collection, actor: Actor, audience: str) -> None:
    """Say who may download the collection's datasets. It holds for those that are built already too."""
    stored = details_of(collection)
    if audience == stored.datasets:
        return
    stored.datasets = audience
    stored.full_clean()
    stored.save(update_fields=None if stored._state.adding else ["datasets"])
    site_ids = list(collection.sites.values_list("pk", flat=True))
    note(site_ids, actor, "policy", _("Who may download the collection's datasets: %s") % Audience(audience).label)
    access_changed.send(PolicyDetails, site_ids=[], actor=actor)  # no site shows more or less


def policy_in_words(collection: Collection) -> list[str]:
    return terms_in_words(collection.policy, details_of(collection))


def terms_in_words(policy: str, details: PolicyDetails) -> list[str]:
    sentences = [f"{Collection.Policy(policy).label}."]
    if policy == Collection.Policy.OPT_OUT:
        sentences.append(_("Days of notice: %d.") % details.notice_days)
    if policy == Collection.Policy.OPT_IN and details.capture_needs_permission:
        sentences.append(_("Nothing is captured before permission."))
    if details.embargo:
        sentences.append(_("Embargo %s.") % details.embargo)
    return sentences


def awaiting_permission_to_capture(site_ids: list[int]) -> dict[int, str]:
    """Return the sites that may not be captured yet, each with the reason, for acquisition.captures.blockers."""
    strict = Site.objects.filter(
        pk__in=site_ids,
        collection__policy=Collection.Policy.OPT_IN,
        collection__policy_details__capture_needs_permission=True,
    )
    agreed = Q()
    for holder in ("permission", "listing_of__permission"):
        agreed |= Q(**{f"{holder}__answer__in": [Answer.GRANTED, Answer.READING_ROOM]})
        agreed |= Q(**{f"{holder}__override__isnull": False})
    reason = _("This collection captures a site only with its owner's permission.")
    return dict.fromkeys(strict.exclude(agreed).values_list("pk", flat=True), reason)


def merge_permissions(merged: Site, kept: Site, actor: Actor) -> None:
    """Give the kept site the more restrictive of each pair of settings."""
    both = (permission_of(kept), permission_of(merged))
    ids = [kept.pk]
    if answered := [each for each in both if each.answer]:
        strictest = min(answered, key=lambda each: Answer.values.index(each.answer))
        record_answer(ids, strictest.answer, actor, source=strictest.source, on=strictest.answered_on)
    record_notice(ids, max((each.noticed_on for each in both if each.noticed_on), default=None), actor)
    keep_longer_embargoes(*both, actor)
    set_reply_waiting(ids, any(each.reply_is_waiting for each in both), actor)
    # An override was decided for one site, and must not come to beat the other's answer.
    strictest = min(both, key=lambda each: (_level_of(each), each.override is None))
    set_override(ids, strictest.override, strictest.override_reason, actor)
    Permission.objects.filter(site=merged).update(override=None, override_reason="")
    merged.spans.filter(level__lt=Level.PUBLIC).update(site=kept)  # the kept site's scope may be narrower
    surt_ranges.refresh_sites(ids)
    merged.spans.all().delete()


def tighten(stored: Permission, later: Permission, actor: Actor) -> bool:
    """Take from `later` whatever is more restrictive than what is stored. Return whether anything was."""
    ids = [stored.site_id]
    changed = keep_longer_embargoes(stored, later, actor)
    if _OPENNESS.index(later.answer) < _OPENNESS.index(stored.answer):
        changed += record_answer(ids, later.answer, actor, source=later.source, on=later.answered_on)
    # A reply that waited is no longer in the inbox, so its site needs a new notice.
    noticed_on = None if later.reply_is_waiting and not stored.reply_is_waiting else later.noticed_on
    if stored.noticed_on and (not noticed_on or noticed_on > stored.noticed_on):
        changed += record_notice(ids, noticed_on, actor)
    no_longer_opens = stored.override == Level.PUBLIC and later.override is None
    if later.override != stored.override and (no_longer_opens or _level_of(later) < _level_of(stored)):
        changed += set_override(ids, later.override, later.override_reason, actor)
    return bool(changed)


def longer_embargo(*both: Embargo) -> dict[str, Any]:
    """Return the fields of an embargo that closes all that either closes."""
    embargoed = [each for each in both if each.embargo] or [both[0]]
    return {
        "embargo_days": max((each.embargo_days for each in both if each.embargo_days), default=None),
        "embargo_until": max((each.embargo_until for each in both if each.embargo_until), default=None),
        "embargo_spares_reading_room": all(each.embargo_spares_reading_room for each in embargoed),
    }


def keep_longer_embargoes(stored: Permission, other: Permission, actor: Actor) -> int:
    """Give the site of `stored` each embargo of `other` that is longer than its own."""
    changed = 0
    if other.embargo:
        days, until, spares = longer_embargo(stored, other).values()
        changed += set_embargo([stored.site_id], actor, days=days, until=until, spares_reading_room=spares)
    if other.owner_embargo_until and other.owner_embargo_until > (stored.owner_embargo_until or date.min):
        changed += set_owner_embargo([stored.site_id], other.owner_embargo_until, actor)
    return changed


def _at_home(site_ids: Iterable[int], answer: str = "") -> list[int]:
    """Return the ids without those of listings, but with those of their homes that this answer would close further."""
    ids = list(site_ids)
    homes = homes_of(ids)
    reached = [pk for pk in ids if pk not in homes]
    if answer == Answer.REFUSED:
        reached += homes.values()
    elif answer == Answer.READING_ROOM:
        silent = Q(permission__answer__isnull=True) | Q(permission__answer="")
        laxer = Q(permission__answer=Answer.GRANTED) | (silent & ~Q(collection__policy=Collection.Policy.OPT_IN))
        for batch in batches(homes.values()):
            reached += Site.objects.filter(laxer, pk__in=batch).values_list("pk", flat=True)
    return list(dict.fromkeys(reached))


def _level_of(permission: Permission) -> int:
    return _LEFT_BY.get(permission.answer, Level.PUBLIC) if permission.override is None else permission.override


def _not_future(name: str, day: date | None) -> None:
    if day and day > today():
        raise ValidationError({name: _("This date is in the future. Enter today or an earlier day.")})


@transaction.atomic
def _change(
    site_ids: Iterable[int], values: dict[str, Any], actor: Actor, kind: str, text: str, only: Q | None = None
) -> int:
    Permission(**values).clean_fields(exclude=["site"])
    changed: list[int] = []
    for batch in batches(site_ids):
        Permission.objects.bulk_create((Permission(site_id=pk) for pk in batch), ignore_conflicts=True)
        rows = Permission.objects.filter(only or Q(), site__in=batch).exclude(**values)
        ids = list(rows.select_for_update().values_list("pk", flat=True))
        chosen = Permission.objects.filter(pk__in=ids)
        with changing(chosen, values):
            chosen.update(**values)
        changed += ids
    if changed:
        surt_ranges.refresh_sites(changed)
        if text:
            note(changed, actor, kind, text)
        access_changed.send(Permission, site_ids=changed, actor=actor)
        if "answer" in values:
            answers_recorded.send(Permission, site_ids=changed, answer=values["answer"])
    return len(changed)
