"""Neither a move nor a join gets round the policy or the embargo of the collection that a capture leaves."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Case, When
from django.utils.translation import gettext as _

from access.models import Level, Permission, PolicyDetails
from access.models.permissions import Embargo
from access.policy import decision, permissions, rules
from access.policy.rules import Condition
from access.policy.viewers import PUBLIC, READING_ROOM, Viewer
from access.policy.withholding import set_withheld
from access.signals import access_changed
from acquisition.models import Capture
from collection.models import Site
from collection.timeline import Actor

_NOT_BY_POLICY = (Condition.UNPUBLISHED, Condition.DARK, Condition.EMBARGOED)


def level_by_policy() -> Case:
    """Return an expression on Site: the `Level` that its collection's policy, its answer and any override allow."""

    def allows(viewer: Viewer) -> When:
        closing = (test for reason, test in rules.site_rules(viewer).items() if reason not in _NOT_BY_POLICY)
        return When(decision.none_of(closing), then=int(viewer.level))

    return Case(allows(PUBLIC), allows(READING_ROOM), default=Level.STAFF.value)


def keep_closed(site: Site, level: int, embargo: Embargo, reason: str, actor: Actor) -> bool:
    """Give a site an override and an embargo, where it would be more open than these. Return whether it needed any."""
    changed = 0
    if _level_of(site) > level:
        changed += permissions.set_override([site.pk], level, reason, actor)
    here = permissions.details_of(site.collection)
    is_running = embargo.embargo_days or (embargo.embargo_until and embargo.embargo_until > rules.today())
    if is_running and permissions.longer_embargo(here, embargo) != permissions.longer_embargo(here):
        before = Permission(**{name: getattr(embargo, name) for name in Embargo.EMBARGO_FIELDS})
        changed += permissions.keep_longer_embargoes(permissions.permission_of(site), before, actor)
    return bool(changed)


@contextmanager
def keeping_the_policy(site: Site, actor: Actor) -> Iterator[None]:
    """Wrap a move, so that what the old collection's policy or embargo closes stays closed in the new one."""
    level = _level_of(site)
    embargo: PolicyDetails = permissions.details_of(site.collection)
    yield
    keep_closed(site, level, embargo, _("The policy of the collection from which it was moved kept it closed"), actor)
    access_changed.send(Site, site_ids=[site.pk], actor=actor)


@contextmanager
def withholding_what_would_open(twin: Site, home: Site, actor: Actor) -> Iterator[None]:
    """Wrap a join, so that the twin's captures are withheld if they were closed and the home would open them."""
    ids = list(twin.captures.filter(state=Capture.State.FINISHED, is_test=False).values_list("pk", flat=True))
    level = _level_of(twin)
    before = _open_among(twin)
    yield
    opened = {pk for pk, *_how in _open_among(home) - before}
    is_laxer = _level_of(home) > level  # it would open them when an embargo ends
    reason = _("It was not open to readers when its site was joined with this one.")
    for capture in Capture.objects.filter(pk__in=ids if is_laxer else opened.intersection(ids)).order_by("pk"):
        set_withheld(capture, True, reason, actor)


def _level_of(site: Site) -> int:
    return Site.objects.filter(pk=site.pk).values_list(level_by_policy(), flat=True).get()


def _open_among(site: Site) -> set[tuple[int, int, bool]]:
    """Return each open capture's id, the level at which it is open, and whether that waits for publication."""
    return {
        (pk, viewer.level, is_later)
        for viewer in (PUBLIC, READING_ROOM)
        for is_later, captures in ((False, decision.enterable_captures), (True, decision.quotable_captures))
        for pk in captures(viewer).filter(site=site).values_list("pk", flat=True)
    }
