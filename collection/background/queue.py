"""Starting tasks, and finding them again."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import timedelta
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone, translation

from collection.audit.origins import who
from collection.background.runs import Result, Run, attempt
from collection.models import Collection, SeedList, Task, TaskData
from collection.permissions import Ability, collections_for, is_limited
from collection.timeline import Actor
from core.jobs import enqueue_on_commit

SHORT = 1000  # items, up to which work is done at once
KEPT = timedelta(days=7)


def start(function: Callable[[Run], Result], title: str, total: int, actor: Actor, **given: Any) -> Task:
    """Do as `add`, and carry out a short task at once. Call it outside any transaction."""
    task = add(function, title, total, actor, **given)
    if total <= SHORT:
        attempt(task)
        task.refresh_from_db()
    return task


@transaction.atomic
def add(
    function: Callable[[Run], Result],
    title: str,
    total: int,
    actor: Actor,
    *,
    collection: Collection | None = None,
    ability: Ability | None = None,
    arguments: dict[str, Any] | None = None,
    files: Sequence[tuple[str, bytes]] = (),
) -> Task:
    """Store a task of `total` items for the worker. If the very same was asked for last and is under way, return that.

    Whoever has `ability` in the collection can watch the task, and it stops if `actor` no longer does.
    """
    name = f"{function.__module__}.{function.__qualname__}"
    data = TaskData(
        arguments=arguments or {},
        file_sizes=[(file_name, len(content)) for file_name, content in files],
        content=b"".join(content for _name, content in files),
    )
    key = sha256(json.dumps([data.arguments, data.file_sizes], sort_keys=True).encode() + data.content).hexdigest()
    alike = Task.objects.filter(function=name, collection=collection)
    if collection:  # locked, so that two presses take turns
        Collection.objects.select_for_update().get(pk=collection.pk)
    elif actor:
        User.objects.select_for_update().get(pk=actor.pk)
        alike = alike.filter(starter=actor.pk)
    last = alike.order_by("pk").last()
    if last and last.key == key and last.is_under_way:
        return last
    data.task = Task.objects.create(
        function=name,
        title=title,
        key=key,
        collection=collection,
        ability=ability.value if ability else "",
        starter_id=actor.pk if actor else None,
        origin=who(actor),
        language=translation.get_language() or settings.LANGUAGE_CODE,
        total=total,
    )
    data.save(force_insert=True)
    if total > SHORT:  # the periodic job finds a short one that its starter dropped
        wake_worker()
    return data.task


@transaction.atomic
def add_for_each(
    function: Callable[[Run], Result],
    title: str,
    rows: QuerySet,
    path: str,
    actor: User,
    ability: Ability,
    **arguments: Any,
) -> list[Task]:
    """Add a task for each collection to which `path` leads from the rows, with theirs as the argument `ids`.

    `title` has a %s for the collection.
    """
    ids = defaultdict(list)
    for pk, collection_id in rows.order_by("pk").values_list("pk", path):
        ids[collection_id].append(pk)
    tasks = []
    for collection in Collection.objects.filter(pk__in=list(ids)).order_by("pk"):
        own = ids[collection.pk]
        given = arguments | {"ids": own}
        task = add(
            function, title % collection, len(own), actor, collection=collection, ability=ability, arguments=given
        )
        tasks.append(task)
    return tasks


def wake_worker() -> None:
    enqueue_on_commit("collection.tasks.run_tasks")


def try_again(task: Task) -> None:
    """Let a task that failed carry on from where it stopped."""
    failed = Task.objects.filter(pk=task.pk, state=Task.State.FAILED)
    if failed.update(state=Task.State.WAITING, tries=0, message="", ended_at=None, is_seen=False):
        wake_worker()


def tasks_for(user: User) -> QuerySet[Task]:
    """Return the tasks that the user asked for and, where they are staff, those that they could have started."""
    known = Q(collection__in=collections_for(user, Ability.KNOW))
    if not is_limited(user):
        known |= Q(collection=None)
    asked = Q(starter=user.pk) | Q(pk__in=SeedList.objects.filter(sender=user.pk).values("task"))
    able = Q()
    for ability in Ability:
        able |= Q(ability=ability.value, collection__in=collections_for(user, ability))
    return Task.objects.filter((asked & known) | (able & Q(collection__in=collections_for(user, Ability.VIEW))))


def drop_contents(tasks: QuerySet[Task], reason: str) -> None:
    """Delete what tasks were given and what they reported. Those that could still go on stop, and say `reason`."""
    ids = list(tasks.values_list("pk", flat=True))
    unfinished = Task.objects.filter(pk__in=ids, state__in=[*Task.UNDER_WAY, Task.State.FAILED])
    unfinished.update(state=Task.State.REFUSED, message=reason, ended_at=timezone.now(), is_seen=False)
    TaskData.objects.filter(task__in=ids).update(arguments={}, content=b"", result=None)


def discard_old() -> None:
    discard(Task.objects.filter(ended_at__lt=timezone.now() - KEPT))


def discard(tasks: QuerySet[Task]) -> None:
    """Delete tasks without reading their files. One that is running stops at its next step."""
    TaskData.objects.filter(task__in=tasks).only("pk").delete()
    tasks.delete()
