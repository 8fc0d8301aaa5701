"""Which of a server's files are still to be copied."""

import re
from collections.abc import Container

from django.utils.translation import gettext as _

from acquisition.models import Pull, PulledFile, WarcFile, WarcImport
from acquisition.pulls.listing import FileList, RemoteFile
from collection.models import Collection
from core.batches import batches
from crawler.urls import origin_of

State = PulledFile.State

_REVISION = re.compile(r"-r\d{1,6}(?=(\.w?arc)?(\.gz|\.zst)?$)")  # what Gleanery adds to a name at an erasure


def plan_files(pull: Pull, listed: FileList) -> list[tuple[PulledFile, RemoteFile]]:
    """Record a list's files, and return those to copy. Those that failed before come last, to hold up no others."""
    remote = {(file.name, file.checksum): file for file in listed.files}
    known = {(row.name, row.checksum): row for row in pull.files.all()}
    gone = [row for key, row in known.items() if key not in remote]
    replaced = _replaced_names(pull, remote.keys())
    held = _held_files(pull.collection)
    new = [_row_for(pull, file, held, replaced) for key, file in remote.items() if key not in known]
    for batch in batches(new):
        PulledFile.objects.bulk_create(batch)
    if not listed.fault:
        for ids in batches(row.pk for row in gone if row.state in PulledFile.TO_DO and not row.source_id):
            pull.files.filter(pk__in=ids).delete()
    untried = pull.files.filter(state__in=(State.WAITING, State.IMPORTING)).order_by("pk")
    rows = [*untried, *pull.files.filter(state=State.FAILED).order_by("changed_at", "pk")]
    return [(row, remote[row.name, row.checksum]) for row in rows if (row.name, row.checksum) in remote]


def _replaced_names(pull: Pull, listed: Container[tuple[str, str]]) -> set[tuple[str, str]]:
    """Return the remote collections and names of files that this server gave, and no longer lists as they were."""
    alike = Pull.objects.filter(collection=pull.collection_id, url__startswith=f"{origin_of(pull.url)}/")
    imported = PulledFile.objects.filter(pull__in=alike, state__in=(State.IMPORTED, State.IMPORTING))
    gone = (row for row in imported.iterator() if (row.name, row.checksum) not in listed)
    return {(row.remote_collection, _REVISION.sub("", row.name)) for row in gone}


def _held_files(collection: Collection) -> dict[str, int | None]:
    """Return by checksum the files that the collection has or once had, each with the id of its import."""
    kinds = ("md5", "sha1", "sha256")
    imports = collection.warc_imports.filter(state=WarcImport.State.FINISHED).values_list("pk", *kinds)
    files = WarcFile.objects.of(collection).exclude(source__state=WarcImport.State.RUNNING)
    return {
        f"{kind}:{value}": source_id
        for source_id, *values in (*files.values_list("source", *kinds), *imports)
        for kind, value in zip(kinds, values, strict=True)
    }


def _row_for(pull: Pull, file: RemoteFile, held: dict[str, int | None], replaced: set[tuple[str, str]]) -> PulledFile:
    row = PulledFile(
        pull=pull, name=file.name, checksum=file.checksum, size=file.size, remote_collection=file.collection
    )
    if file.checksum in held:
        row.state = State.IMPORTED
        row.source_id = held[file.checksum]
    elif (file.collection, _REVISION.sub("", file.name)) in replaced:  # it would bring deleted captures back
        row.state = State.SKIPPED
        row.problem = _(
            "The server has changed this file since it was copied, and the copy here is kept. "
            "Ask whether something in it was erased there."
        )
    return row
