"""A collection's changes with their text, for datasets."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from django.conf import settings
from django.db.models import F

from access.policy.decision import Viewer
from collection.models import Collection
from core.db.id_lists import among
from core.db.walks import in_batches
from crawler.content.differences import Run
from research.changes.comparisons import passages_between
from research.changes.links import path_of
from research.changes.pages import page_number
from research.changes.visible import visible_changes
from research.models import Change, Wording

MAX_TEXT = 30_000  # what a spreadsheet's cell holds
BATCH = 100


class ChangeRow(NamedTuple):
    site_id: int
    url: str
    key: str
    title: str
    kind: str
    at: datetime
    previous_at: datetime
    words_added: int
    words_removed: int
    text_added: str
    text_removed: str
    capture_id: int
    previous_capture_id: int
    comparison_url: str


def changes_of(
    viewer: Viewer, collection: Collection, *, sites: Iterable[int] | None = None, keys: Iterable[str] | None = None
) -> Iterator[ChangeRow]:
    """Yield the pages that were added, removed or rewritten, oldest first. `sites` and look-up `keys` narrow them."""
    changes = visible_changes(viewer).filter(collection=collection, is_own=True).exclude(kind=Change.Kind.FIRST)
    if sites is not None:
        changes = changes.filter(site__in=among(sites))
    if keys is not None:
        changes = changes.filter(page__in=among(map(page_number, keys)))
    rows = changes.annotate(before=F("old__wording"), after=F("new__wording")).defer("excerpt")
    for batch in in_batches(rows.order_by("at", "site", "key"), BATCH):
        wanted = {pk for change in batch for pk in (change.before, change.after) if pk}
        wordings = Wording.objects.only("packed", "basis", "scripted", "menus").in_bulk(wanted)
        for change in batch:
            if any(pk and pk not in wordings for pk in (change.before, change.after)):
                continue  # it has just been erased
            ends = (wordings.get(change.before), wordings.get(change.after))
            passages = passages_between(*ends, of_scripts=change.is_of_scripts)
            changed = [passage for passage in passages if passage.is_changed]
            yield ChangeRow(
                site_id=change.site_id,
                url=change.url,
                key=change.key,
                title=change.title,
                kind=change.kind,
                at=change.at,
                previous_at=change.old_at,
                words_added=change.words_added,
                words_removed=change.words_removed,
                text_added=_joined(passage.after for passage in changed),
                text_removed=_joined(passage.before for passage in changed),
                capture_id=change.capture_id,
                previous_capture_id=change.old_capture_id,
                comparison_url=settings.APP_URL + path_of(change),
            )


def _joined(sentences: Iterable[list[Run]]) -> str:
    return "\n".join(" ".join(run.text for run in runs) for runs in sentences if runs)[:MAX_TEXT]
