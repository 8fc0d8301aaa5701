"""Publishing and withdrawing records."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from access.policy.cautions import Caution, cautions_for
from access.policy.decision import PUBLIC, Condition, Viewer, condition, listed
from access.policy.launches import launch
from access.policy.rules import private
from catalog.models import Record
from catalog.models.records import MAX_TITLE, UNMERGED
from catalog.records.front_pages import kept_captures, nearest
from catalog.records.headings import one_line
from catalog.records.listed_sites import bring_home, unshown_in
from catalog.records.refresh import note_public, refresh_stale
from catalog.signals import publication_changed
from collection.audit.log import Kind, record_on_sites
from collection.models import Collection, Site
from collection.permissions import Ability, Visitor, collections_for
from collection.sites.states import set_published
from collection.timeline import Actor, note
from core.batches import batches

MAX_NAMED = 5  # in a message


class Item(NamedTuple):
    """A record in a plan."""

    record: int
    site: int
    title: str
    url: str
    state: str
    caution: Caution  # the gravest about its captures
    is_private: bool = False

    @property
    def warning(self) -> str:
        warnings = []
        if self.state == Record.State.WITHDRAWN:
            warnings.append(_("It is withdrawn."))
        if self.is_private:
            warnings.append(_("It is a private seed."))
        if self.caution.findings:
            warnings.append(_("It has an open serious finding: %s.") % self.caution.findings)
        if self.caution.is_unchecked:
            warnings.append(_("Its capture has not been checked yet."))
        return " ".join(warnings)

    def __str__(self) -> str:
        return f"{self.title} ({self.url}). {self.warning}" if self.warning else f"{self.title} ({self.url})"


@dataclass
class Plan:
    """What publishing some records would do."""

    collection: Collection
    launching: bool
    site_ids: list[int]  # of all that were chosen
    due: list[Item] = field(default_factory=list)
    left_out: list[Item] = field(default_factory=list)
    launched: list[Item] = field(default_factory=list)  # published earlier, and public once it is launched
    unapproved: Sequence[str] = ()  # the addresses of chosen sites that have no record


@dataclass
class Publication:
    """What publishing did, and where it leaves the sites concerned."""

    published: int
    open: int
    closed: Counter[str]  # by reason
    left_out: list[Item] = field(default_factory=list)
    warnings: list[Item] = field(default_factory=list)  # published or launched in spite of a caution
    listed: list[str] = field(default_factory=list)  # on sites from other collections that were moved, or are not shown

    def __str__(self) -> str:
        left_out = [_("Left out: %s") % str(each) for each in self.left_out]
        return " ".join([self.counts, *some_lines(left_out), *some_lines(self.listed)])

    @property
    def counts(self) -> str:
        parts = [
            ngettext("Published %d record.", "Published %d records.", self.published) % self.published,
            ngettext("%d site is open to the public;", "%d sites are open to the public;", self.open) % self.open,
            ngettext("%d stays closed", "%d stay closed", self.closed.total()) % self.closed.total(),
        ]
        reasons = "; ".join(f"{count}: {reason}" for reason, count in self.closed.most_common())
        return " ".join(parts) + (f" ({reasons})." if reasons else ".")


def some_lines(lines: list[str]) -> list[str]:
    """Return as many lines as fit in a message, and a count of the rest."""
    more = len(lines) - MAX_NAMED
    return [*lines[:MAX_NAMED], _("And %d more.") % more] if more > 0 else lines


def public_records(viewer: Viewer = PUBLIC) -> QuerySet[Record]:
    """Return the records that the viewer may list. A restricted site's record is public too."""
    return Record.objects.filter(listed(viewer, "site__"))


def readable_records(user: Visitor) -> QuerySet[Record]:
    """Return the public records, and all those of the user's own collections."""
    own = Q(site__collection__in=collections_for(user, Ability.VIEW))
    return with_sites(Record.objects.filter(own | listed(PUBLIC, "site__")))


def with_sites(records: QuerySet[Record]) -> QuerySet[Record]:
    """Load the related rows that catalog.records.description reads."""
    return records.select_related("site__collection", "site__producer__type")


def plan_publication(
    collection: Collection,
    records: QuerySet[Record],
    *,
    launching: bool,
    withdrawn_too: bool = False,
    despite_findings: bool = False,
    despite_flaws: bool = False,
) -> Plan:
    """Work out which of `records` to publish: the drafts, captured or not, whose captures are not unfit to show.

    With `despite_flaws`, a finding holds a record back only if its capture is not the site at all.
    """
    chosen = records.filter(UNMERGED, site__collection=collection)
    refresh_stale(chosen)
    items = items_of(chosen)
    plan = Plan(collection, launching and not collection.launched_at, [item.site for item in items])
    for item in items:
        if item.state == Record.State.PUBLISHED:
            continue
        stays_withdrawn = (item.state == Record.State.WITHDRAWN or item.is_private) and not withdrawn_too
        is_held = item.caution.is_not_the_site if despite_flaws else item.caution.is_unfit
        if stays_withdrawn or (is_held and not despite_findings):
            plan.left_out.append(item)
        else:
            plan.due.append(item)
    if plan.launching:
        published = Record.objects.filter(UNMERGED, site__collection=collection, state=Record.State.PUBLISHED)
        plan.launched = items_of(published.exclude(listed(PUBLIC, "site__")))
    return plan


def items_of(records: QuerySet[Record]) -> list[Item]:
    """Return plan items. Two captures of a site count: the newest, where readers arrive, and the one described."""
    own = kept_captures().filter(site=OuterRef("site"), captured_at__isnull=False)
    newest = Subquery(own.order_by("is_single_page", "-captured_at", "-pk").values("pk")[:1])
    columns = ("pk", "site", "title", "site__url", "state", newest, nearest(kept_captures()))
    rows = list(records.order_by("pk").values_list(*columns))
    cautions = cautions_for({capture for row in rows for capture in row[-2:] if capture})
    closed = set(records.filter(private("site__")).values_list("pk", flat=True))
    items = []
    for pk, site, title, url, state, latest, described in rows:
        both = [cautions.get(latest, Caution()), cautions.get(described, Caution())]
        gravest = max(both, key=lambda each: (each.is_not_the_site, each.is_unfit, bool(each.findings)))
        caution = gravest._replace(is_unchecked=any(each.is_unchecked for each in both))
        items.append(Item(pk, site, title, url, state, caution, pk in closed))
    return items


def carry_out(plan: Plan, actor: Actor) -> Publication:
    """Publish the plan's records, but for any whose state has changed since it was made."""
    sites: dict[int, int] = {}
    with transaction.atomic():
        for batch in batches(plan.due):
            held = Record.objects.filter(UNMERGED, pk__in=[item.record for item in batch]).order_by("pk")
            states = dict(held.select_for_update(of=["self"]).values_list("pk", "state"))
            sites |= {item.record: item.site for item in batch if states.get(item.record) == item.state}
        _set_state(sites, Record.State.PUBLISHED, "")
        note(sites.values(), actor, "published", _("Record published"))
        if plan.launching:
            launch(plan.collection, actor)
    result = _summarise(len(sites), plan.site_ids)
    result.left_out = plan.left_out
    result.warnings = [item for item in (*plan.due, *plan.launched) if any(item.caution)]
    return result


def publish(
    collection: Collection,
    records: QuerySet[Record],
    actor: Actor,
    *,
    launching: bool,
    withdrawn_too: bool = False,
    despite_findings: bool = False,
) -> Publication:
    """Plan and publish in one step, as commands and the API do. Records stay unseen until the launch."""
    plan = plan_publication(
        collection,
        records,
        launching=launching,
        withdrawn_too=withdrawn_too,
        despite_findings=despite_findings,
        despite_flaws=True,
    )
    return carry_out(plan, actor)


@transaction.atomic
def withdraw(records: QuerySet[Record], actor: Actor, reason: str = "", *, drafts_too: bool = False) -> int:
    """Take those that are published from the public, with their sites. Their addresses then give `reason`."""
    reason = one_line(reason)
    if len(reason) > MAX_TITLE:
        raise ValidationError({"reason": _("Write at most %d characters.") % MAX_TITLE})
    states = [Record.State.PUBLISHED, Record.State.DRAFT] if drafts_too else [Record.State.PUBLISHED]
    chosen = records.filter(UNMERGED, state__in=states)
    sites = dict(chosen.select_for_update(of=["self"]).order_by("pk").values_list("pk", "site"))
    _set_state(sites, Record.State.WITHDRAWN, reason)
    record_on_sites(sites.values(), Kind.ACCESS, "withdrawn", _("Record withdrawn"), actor)
    note(sites.values(), actor, "withdrawn", _("Record withdrawn: %s") % reason if reason else _("Record withdrawn"))
    return len(sites)


def _set_state(sites: dict[int, int], state: str, reason: str) -> None:
    """Set the state of records and of their sites. `sites` maps record ids to site ids."""
    now = timezone.now()
    set_published(sites.values(), now if state == Record.State.PUBLISHED else None)
    for batch in batches(sites):
        Record.objects.filter(pk__in=batch).update(state=state, withdrawal_note=reason, updated_at=now)
        note_public(Record.objects.filter(pk__in=batch))
    publication_changed.send(Record, site_ids=list(sites.values()))


def publish_collection(collection: Collection, actor: Actor, *, despite_findings: bool = False) -> Publication:
    """Publish every draft and launch. A listed site is first moved here, if that is all that it takes to show it."""
    unshown = unshown_in(collection, actor)
    moved = bring_home(unshown.movable, actor)
    result = publish(collection, Record.objects.all(), actor, launching=True, despite_findings=despite_findings)
    result.listed = [*unshown.remarks, *moved]
    return result


def _summarise(published: int, site_ids: list[int]) -> Publication:
    result = Publication(published, 0, Counter())
    for batch in batches(site_ids):
        reasons = Site.objects.filter(pk__in=batch).values_list(condition(), flat=True)
        result.closed.update(str(Condition(reason).label) for reason in reasons if reason != Condition.OPEN)
    result.open = len(site_ids) - result.closed.total()
    return result
