"""Changing many sites at once. Each collection's share is one task."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from collection.background import queue, runs
from collection.models import Collection, Producer, ProducerType, Site, Task
from collection.permissions import Ability
from collection.profiles import SHORTCUTS, Profile
from collection.sites import edits, states
from collection.timeline import Actor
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
    # The ids are read first: a change may take a site out of the filters that chose it.
    site_ids = defaultdict(list)
    for pk, collection_id in changeable(sites).order_by("pk").values_list("pk", "collection"):
        site_ids[collection_id].append(pk)
    collections = list(Collection.objects.filter(pk__in=list(site_ids)).order_by("pk"))
    for collection in collections:
        _check(changes, collection)
    with transaction.atomic():
        tasks = [_add_task(collection, site_ids[collection.pk], changes, actor) for collection in collections]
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


def _add_task(collection: Collection, site_ids: list[int], changes: Changes, actor: User) -> Task:
    return queue.add(
        change_in_steps,
        _("Changing sites in %s") % collection,
        len(site_ids),
        actor,
        collection=collection,
        ability=Ability.CURATE,
        arguments={"sites": site_ids, "changes": asdict(changes)},
    )


def change_in_steps(run: runs.Run) -> runs.Result:
    collection = run.task.collection
    assert collection
    changes = Changes(**run.arguments["changes"])
    for batch in run.remaining(run.arguments["sites"]):
        with run.step(len(batch)):
            _check(changes, collection)
            left = _apply(changes, collection, batch, run.actor)
            run.memo["left"] = run.memo.get("left", 0) + len(left)
            run.memo["names"] = [*run.memo.get("names", []), *map(str, left)][:MAX_NAMED]
    count = run.task.total
    message = ngettext("Saved for %(count)s site in %(name)s.", "Saved for %(count)s sites in %(name)s.", count)
    message %= {"count": f"{count:,}", "name": collection}
    if left_count := run.memo.get("left"):
        text = ngettext(
            "%d kept its type, because it has field values:",
            "%d kept their type, because they have field values:",
            left_count,
        )
        message = f"{message} {text % left_count} {some_of(run.memo['names'])}"
    return runs.Result(message, reverse("site_list", args=[collection.slug]))


def _apply(changes: Changes, collection: Collection, site_ids: list[int], actor: Actor) -> list[Producer]:
    """Change one batch. Return the producers that kept their type."""
    sites = changeable(collection.sites.filter(pk__in=site_ids))
    left = []
    if changes.add_tags or changes.remove_tags:
        edits.retag(sites, changes.add_tags, changes.remove_tags, actor)
    if changes.priority:
        edits.set_priority(sites, changes.priority == "high", actor)
    if changes.type:
        kind = ProducerType.objects.filter(pk=changes.type, collection=collection).first()
        if not kind:
            raise ValidationError(_("That producer type has been deleted."))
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
