"""Who is reviewing what. A claim is a conditional update, so no two people get the same item."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from acquisition.models import Repair
from acquisition.repairs.switch import switch_off
from collection.models import Collection, Role
from collection.permissions import Ability, abilities, collections_for
from collection.timeline import Actor, note
from core.web.pieces import person
from qa.models import Case

HOLD = timedelta(minutes=20)  # from the last sign that the review screen is open
WORST_FIRST = ("-score", "due_at", "pk")


def unheld() -> Q:
    return Q(holder=None) | Q(held_until__lte=timezone.now())


def held_by(user: User) -> Q:
    return Q(holder=user) & (Q(held_until=None) | Q(held_until__gt=timezone.now()))


def reviewers_of(*collections: Collection) -> QuerySet[User]:
    """Return those who review any of the collections."""
    roles = Role.objects.filter(collection__in=collections, name__in=[Role.Name.REVIEWER, Role.Name.CURATOR])
    may_review = Q(pk__in=roles.values("user")) | Q(is_superuser=True)
    return User.objects.filter(may_review, is_active=True).order_by("username")


def hold(case: Case, user: User) -> bool:
    """Hold an item while the user is looking at it. Return False if someone else has it."""
    chosen = Case.objects.filter(pk=case.pk)
    free = chosen.filter(unheld() | Q(holder=user, held_until__isnull=False))
    return bool(free.update(holder=user, held_until=timezone.now() + HOLD)) or chosen.filter(holder=user).exists()


def take_next(collection: Collection | None, user: User, after: Case | None = None) -> Case | None:
    """Hold and return the user's own next item, or else the worst that nobody has. `after` is one that they skip.

    With no collection, it is the next in any that the user reviews.
    """
    collections = [collection] if collection else collections_for(user, Ability.REVIEW)
    queue = Case.objects.filter(site__collection__in=collections).order_by(*WORST_FIRST)
    parts = [queue.filter(held_by(user)), queue.filter(unheld())]
    if after:
        is_own = after.holder_id == user.pk and not after.held_until
        release(queue.filter(pk=after.pk, holder=user, held_until__isnull=False))
        later = Q(score__lt=after.score) | Q(score=after.score, due_at__gt=after.due_at)
        later |= Q(score=after.score, due_at=after.due_at, pk__gt=after.pk)
        onward = [parts[0].filter(later), parts[1]] if is_own else [parts[1].filter(later)]
        parts = [part.exclude(pk=after.pk) for part in (*onward, *parts)]
    for part in parts:
        while case := part.first():
            if hold(case, user):
                return case
    return None


@transaction.atomic
def assign(cases: QuerySet[Case], user: User, actor: Actor, *, take_over: bool = False) -> int:
    """Assign items until their verdict, and return how many. Only `take_over` takes those that someone else has."""
    chosen = Case.objects.filter(pk__in=cases.order_by().values("pk"))
    for collection in Collection.objects.filter(pk__in=chosen.values("site__collection")):
        if not user.is_active or Ability.REVIEW not in abilities(user, collection):
            names = {"name": person(user), "collection": collection}
            raise ValidationError({"reviewer": _("%(name)s does not review %(collection)s.") % names})
    if not take_over:
        chosen = chosen.filter(unheld() | Q(holder=user))
    site_ids = list(chosen.select_for_update().values_list("site", flat=True))
    repairs = Repair.objects.on().filter(patch__capture__site__in=chosen.values("site"))
    switch_off(repairs.exclude(patch__requested_by=user), taken_over_by(person(user)))
    chosen.update(holder=user, held_until=None)
    note(site_ids, actor, "review-assigned", _("Review assigned to %s") % person(user))
    return len(site_ids)


def taken_over_by(name: str) -> str:
    return _("It was switched off, because %s took the review over.") % name


def release(cases: QuerySet[Case]) -> int:
    chosen = Case.objects.filter(pk__in=cases.order_by().values("pk"), holder__isnull=False)
    return chosen.update(holder=None, held_until=None)
