"""What a move or a join opens and closes, read from the access decision before and after it is carried out."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.policy.decision import enterable_captures, listed
from access.policy.effects import name_of
from access.policy.viewers import PUBLIC, READING_ROOM
from acquisition.models import Capture
from acquisition.schedule.holds import Hold, collection_hold
from acquisition.schedule.sharing import limits_at_home
from collection.background.runs import Result, Run
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, require
from collection.profiles.rules import exclusions_of
from collection.sites.merge import Merger
from collection.sites.moves import move_to
from collection.sites.twins import join
from collection.timeline import Actor
from core.web.confirmation import Group


@dataclass
class Outcome:
    """What a step did, in words. To learn what one would do, carry it out and roll it back."""

    opened: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    gained: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def groups(self) -> list[Group]:
        is_same = not self.opened and not self.closed
        return [
            Group(_("Opens"), self.opened, is_warning=True),
            Group(_("Closes"), self.closed, is_warning=True),
            Group(_("Access"), [_("Nothing opens, and nothing closes.")] if is_same else []),
            Group(_("What changes"), self.gained),
            Group(_("Not carried over"), self.left_out, is_warning=True),
        ]


def require_both(user: Visitor, *collections: Collection) -> None:
    """Require the right to move or join a site, which only a curator of both collections has."""
    for collection in collections:
        require(user, Ability.MANAGE, collection)


def move(site: Site, collection: Collection, actor: Actor, *, keep_listed: bool) -> Outcome:
    there = exclusions_of(collection.pk)
    left_behind = any(rule not in there for rule in exclusions_of(site.collection_id))
    source = site.collection
    outcome = _watched([site], lambda: move_to(site, collection, actor, keep_listed=keep_listed))
    if left_behind:
        outcome.left_out.append(_("The list of exclusions of “%s”") % source)
    if not keep_listed and (reason := collection_hold(collection)):
        outcome.left_out.append(_("Its captures stop there. %s") % str(Hold(reason)))
    return outcome


def join_twin(twin: Site, home: Site, actor: Actor) -> Outcome:
    def step() -> Merger:
        listing, merger = join(twin, home, actor)
        merger.left_out += limits_at_home(listing, home)
        return merger

    return _watched([home, twin], step)


def join_in_turn(run: Run) -> Result:
    """Join each pair in a step of its own, but leave those that cannot be joined, or for which anything would close."""
    pairs = run.arguments["pairs"]
    for (ids,) in run.remaining(pairs, 1):
        with run.step(1), suppress(ValidationError, PermissionDenied), transaction.atomic():
            twin, home = (Site.objects.get(pk=pk) for pk in ids)
            if not (run.actor and run.actor.is_active):
                raise PermissionDenied
            require_both(run.actor, twin.collection, home.collection)
            if join_twin(twin, home, run.actor).closed:
                transaction.set_rollback(True)
            else:
                run.memo["joined"] = run.memo.get("joined", 0) + 1
    joined = run.memo.get("joined", 0)
    message = ngettext("%d site is joined.", "%d sites are joined.", joined) % joined
    if left := len(pairs) - joined:
        text = ngettext("%d is left. Tick it alone to see why.", "%d are left. Tick one alone to see why.", left)
        message += " " + text % left
    return Result(message, reverse("twins"))


def _watched(sites: list[Site], step: Callable[[], Merger]) -> Outcome:
    """Carry out a step that leaves the captures of all these sites with the first."""
    ids = [site.pk for site in sites]
    name = name_of(sites[0])
    before = _open_parts(ids)
    merger = step()
    after = _open_parts(ids)
    return Outcome(_in_words(name, after, before), _in_words(name, before, after), merger.gained, merger.left_out)


def _open_parts(site_ids: Iterable[int]) -> tuple[bool, set[int], set[int]]:
    """Return whether a record is public, and the captures that are open to the public and in the reading room."""
    of_sites = Q(site__in=site_ids, state=Capture.State.FINISHED)
    public, room = (
        set(enterable_captures(viewer).filter(of_sites).values_list("pk", flat=True))
        for viewer in (PUBLIC, READING_ROOM)
    )
    return Site.objects.filter(listed(), pk__in=site_ids).exists(), public, room


def _in_words(name: str, more: tuple[bool, set[int], set[int]], less: tuple[bool, set[int], set[int]]) -> list[str]:
    """Say what is open in the first state and not in the second."""
    public = more[1] - less[1]
    room = more[2] - less[2] - public
    parts = [_("its record, to the public")] if more[0] and not less[0] else []
    if public:
        parts.append(ngettext("%d capture, to the public", "%d captures, to the public", len(public)) % len(public))
    if room:
        text = ngettext("%d capture, in the reading room", "%d captures, in the reading room", len(room))
        parts.append(text % len(room))
    return [f"{name}: {part}" for part in parts]
