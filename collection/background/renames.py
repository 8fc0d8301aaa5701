"""Passing a new name on to the sites that show it. The name itself changes at once."""

from django.utils import timezone

from collection.background import queue
from collection.background.runs import Result, Run
from collection.models import Collection
from collection.profiles.defaults import announce_setup_change
from collection.sites.states import announce_change
from collection.timeline import Actor, note


def pass_on(
    collection: Collection,
    site_ids: list[int],
    actor: Actor,
    title: str,
    line: str = "",
    *,
    kind: str = "edited",
    reindex: bool = False,
) -> None:
    """Tell the sites, and put `line` on their timelines. Many are told in the background, so access must not change.

    Call it in the rename's transaction. With `reindex`, the words by which staff find the sites are renewed too.
    """
    if len(site_ids) <= queue.SHORT:
        _tell(site_ids, actor, line, kind, reindex)
        return
    # The time tells a second rename to the same name from a second press, which changes nothing and never gets here.
    arguments = {"sites": site_ids, "line": line, "kind": kind, "reindex": reindex, "at": timezone.now().isoformat()}
    queue.add(tell_sites, title, len(site_ids), actor, collection=collection, arguments=arguments)


def tell_sites(run: Run) -> Result:
    given = run.arguments
    for batch in run.remaining(given["sites"]):
        with run.step(len(batch)):
            site_ids = list(run.sites(batch).values_list("pk", flat=True))
            _tell(site_ids, run.actor, given["line"], given["kind"], given["reindex"])
    return Result()


def _tell(site_ids: list[int], actor: Actor, line: str, kind: str, reindex: bool) -> None:
    if line:
        note(site_ids, actor, kind, line)
    if reindex:
        announce_change(site_ids, actor)
    else:
        announce_setup_change(site_ids, actor)
