"""Finding records of which the index knows nothing, by reading the files that may hold some."""

from collections.abc import Iterable
from pathlib import Path

from django.db import transaction
from django.db.models import Q

from acquisition.files import local_copy
from acquisition.models import Capture, Span, WarcFile
from crawler.reading import Found, read_records
from crawler.renderings import PICTURE, TEXT
from preservation.erasure.cutting import Cuts, Place
from preservation.erasure.finding import Cover
from preservation.erasure.hiding import note_erased
from preservation.erasure.leftovers import scrub_lists
from preservation.models import Erasure
from preservation.stores.folders import written_whole


class Search:
    """Raises OSError."""

    def __init__(self, erasure: Erasure) -> None:
        self._erasure, self._cover = erasure, Cover(erasure)
        self._digests = self._cover.digests(()) if erasure.same_content else set()

    def run(self) -> None:
        deleted = Q(capture__state=Capture.State.DELETED)
        spans = Span.objects.filter(deleted | Q(capture=None))
        for file in WarcFile.objects.filter(deleted | Q(pk__in=spans.values("file"))):
            self._in_listed(file)
        ended = Capture.objects.exclude(state__in=Capture.UNDER_WAY)
        for capture in ended.filter(attempt__gt=0, files=None).only("attempt"):
            for path in sorted(capture.folder.parent.glob("*/*.warc.gz*")):
                self._in_abandoned(capture, path)

    def _in_listed(self, file: WarcFile) -> None:
        """One that is kept for other captures, though it has records of a deleted one."""
        known = file.resources.values_list("offset", flat=True).union(file.uncut_records.values_list("offset"))
        with local_copy(file.name) as path:
            found = self._covered(path, known)
        if found:
            with transaction.atomic():
                WarcFile.objects.filter(pk=file.pk).update(awaits_erasure=True)
                note_erased(self._erasure, [(each, file.capture_id, file.pk) for each in found])

    def _in_abandoned(self, capture: Capture, path: Path) -> None:
        """Left by a capture that broke off. It is in no other store, so it is rewritten in place."""
        if found := self._covered(path):
            scrub_lists(path.parent, {each.url for each in found})
            with path.open("rb") as source, written_whole(path) as target:
                erased = [Place(each.offset, each.length, each.url) for each in found]
                Cuts(source, erased, (), (PICTURE, TEXT)).copy(source, target)
            note_erased(self._erasure, [(each, capture.pk, None) for each in found])

    def _covered(self, path: Path, indexed: Iterable[int] = ()) -> list[Found]:
        known = set(indexed)
        with path.open("rb") as content:
            records = read_records(content) if path.stat().st_size else ()
            unindexed = (each for each in records if isinstance(each, Found) and each.offset not in known)
            return [each for each in unindexed if each.digest in self._digests or self._cover.names(each.url, each.at)]
