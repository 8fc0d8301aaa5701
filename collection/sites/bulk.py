"""Changing many sites at once. Each collection's share is one task."""

from dataclasses import asdict, dataclass, field, replace

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.background import queue, runs
from collection.models import Collection, Producer, ProducerType, Site, Task
from collection.permissions import Ability
from collection.profiles import SHORTCUTS, Profile
from collection.sites import edits, states
from core.text import some_of

DEFAULT_BUCKET = "(usual)"  # no slug has brackets
MAX_NAMED = 50


@dataclass(frozen=True)
class Changes:
    """What is empty stays as it is."""

    scope: str = ""  # one of SHORTCUTS
    engine: str = ""
    bucket: str = ""  # a slug, or DEFAULT_BUCKET
    add_tags: list[str] = field(default_factory=list)
    remove_tags: list[str] = field(default_factory=list)
    priority: str = ""  # high or normal
    type: int | None = None
    standing: str = ""  # deactivate or reactivate
    reason: str = ""  # for deactivating

    def applied_to(self, profile: Profile) -> Profile:
        if self.scope:
            profile = SHORTCUTS[self.scope].applied_to(profile)
        return replace(profile, engine=self.engine or profile.engine)


def changeable(sites: QuerySet[Site]) -> QuerySet[Site]:
    return sites.exclude(state=Site.State.MERGED)


def collections_of(sites: QuerySet[Site]) -> list[Collection]:
    return list(Collection.objects.filter(pk__in=sites.order_by().values("collection")).order_by("title", "pk"))


def change_sites(sites: QuerySet[Site], changes: Changes, actor: User) -> list[Task]:
    """Change a few sites at once, or many in the background. Raise ValidationError before anything is changed."""
    if changes == Changes(reason=changes.reason):
        raise ValidationError(_("Choose something to change."))
    sites = changeable(sites)
    for collection in collections_of(sites):
        _check(changes, collection)
    title = _("Changing sites in %s")
    tasks = queue.add_for_each(
        change_in_steps, title, sites, "collection", actor, Ability.CURATE, changes=asdict(changes)
    )
    if sum(task.total for task in tasks) > queue.SHORT:
        queue.wake_worker()
        return tasks
    for task in tasks:
        runs.attempt(task)
        task.refresh_from_db()
    return tasks


def _check(changes: Changes, collection: Collection) -> None:
    if changes.bucket not in ("", DEFAULT_BUCKET) and not collection.buckets.filter(slug=changes.bucket).exists():
        raise ValidationError({"bucket": _("%s has no such frequency.") % collection})
    if changes.standing == "reactivate" and collection.closed_at:
        message = _("%s is closed, and captures nothing. Reopen it to reactivate a site.")
        raise ValidationError({"standing": message % collection})


def change_in_steps(run: runs.Run) -> runs.Result:
    collection = run.task.collection
    assert collection
    changes = Changes(**run.arguments["changes"])
    for batch in run.remaining(run.arguments["ids"]):
        with run.step(len(batch)):
            collection.refresh_from_db(fields=["closed_at", "launched_at"])
            _check(changes, collection)
            sites = run.sites(batch)
            run.memo["saved"] = run.memo.get("saved", 0) + sites.count()
            left = _apply(changes, sites, run)
            run.memo["left"] = run.memo.get("left", 0) + len(left)
            run.memo["names"] = [*run.memo.get("names", []), *map(str, left)][:MAX_NAMED]
    count = run.memo["saved"]
    message = ngettext("Saved for %(count)s site in %(name)s.", "Saved for %(count)s sites in %(name)s.", count)
    message %= {"count": f"{count:,}", "name": collection}
    if gone := run.task.total - count:
        text = ngettext("%d had been merged or moved meanwhile.", "%d had been merged or moved meanwhile.", gone)
        message = f"{message} {text % gone}"
    if left_count := run.memo.get("left"):
        text = ngettext(
            "%d kept its type, because it has field values:",
            "%d kept their type, because they have field values:",
            left_count,
        )
        message = f"{message} {text % left_count} {some_of(run.memo['names'])}"
    return runs.Result(message, reverse("site_list", args=[collection.slug]))


def _apply(changes: Changes, sites: QuerySet[Site], run: runs.Run) -> list[Producer]:
    """Change one batch. Return the producers that kept their type."""
    collection = run.task.collection
    assert collection
    actor = run.actor
    left = []
    if changes.add_tags or changes.remove_tags:
        edits.retag(sites, changes.add_tags, changes.remove_tags, actor)
    if changes.priority:
        edits.set_priority(sites, changes.priority == "high", actor)
    if changes.type:
        kind = ProducerType.objects.filter(pk=changes.type, collection=collection).first()
        if not kind:
            raise ValidationError(_("That producer type has been deleted."))
        if kind.launched_at and kind.launched_at > run.task.created_at and not collection.launched_at:
            raise ValidationError(_("That producer type has been launched since, so more sites would become public."))
        left = edits.set_type(Producer.objects.filter(sites__in=sites), kind, actor)
    if changes.scope or changes.engine:
        edits.change_profiles(sites, changes.applied_to, actor)
    if changes.bucket:
        edits.set_bucket(sites, collection.buckets.filter(slug=changes.bucket).first(), actor)
    if changes.standing == "deactivate":
        states.deactivate(sites, actor, changes.reason)
    elif changes.standing:
        states.reactivate(sites, actor)
    return left
