"""Writing the index. A segment never changes: it is replaced by one that is built afresh from the stored texts.

That is how small segments are merged, how deleted texts leave, and how an upgrade takes effect. Each replacement is one
transaction, so a crash or a backup finds every text in exactly one segment.
"""

import logging
import math
import zlib
from collections import defaultdict
from collections.abc import Sequence

from django.db import connection, transaction
from django.db.models import QuerySet

from catalog.fulltext import words
from catalog.fulltext.index import former
from catalog.fulltext.index.postings import MAX_TEXTS, START_BITS, Built, Source, build
from catalog.fulltext.inflections import language_of
from catalog.models import Leftover, Postings, Segment, Text, Words
from core.db.id_lists import among, ids_of
from core.db.sqlite_log import empty_log

MAX_WORDS = 3_500_000  # of a segment, which then takes a second or two to build
TAKEN_AT_ONCE = 2000  # texts of an upgraded archive
MERGED_AT_ONCE = 8

log = logging.getLogger(__name__)


class _OvertakenError(Exception):
    """A text was deleted, or another process replaced a segment, while its successor was being built."""


def add(sources: Sequence[Source]) -> None:
    """Index new texts, in the transaction that stores them."""
    if sources:
        _store(build(sources), [])


def tend() -> bool:
    """Do one piece of upkeep, and return whether there was any."""
    if merged := _due_for_merging():
        _replace(merged)
    elif waiting := ids_of(Text.objects.filter(segment=None).order_by("pk")[:TAKEN_AT_ONCE]):
        _replace([], Text.objects.filter(pk__in=among(waiting), segment=None))
    elif outdated := Segment.objects.exclude(edition=words.EDITION).values_list("pk", flat=True)[:1]:
        _replace(list(outdated))
    else:
        former.drop()
        return False
    return True


def clear_leftovers() -> None:
    """Rebuild the segments that hold words of deleted texts, and leave no copy of the old ones in the database."""
    leftovers = dict(Leftover.objects.values_list("pk", "segment"))
    if not leftovers:
        return
    for pk in set(leftovers.values()):
        while pk and Segment.objects.filter(pk=pk).exists():
            _replace([pk])
    former.compact()
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute(f"VACUUM {Words._meta.db_table}, {Postings._meta.db_table}")
    empty_log()  # an erasure tries again until this succeeds
    Leftover.objects.filter(pk__in=among(leftovers)).delete()


def _due_for_merging() -> list[int]:
    """Return segments of a like size, once there are enough. So each text is built into only four or five in all."""
    tiers = defaultdict(list)
    for pk, texts, length in Segment.objects.values_list("pk", "text_count", "word_count"):
        fullness = max(texts / MAX_TEXTS, length / MAX_WORDS)
        if fullness <= 0.5:
            tiers[math.floor(math.log(fullness, MERGED_AT_ONCE))].append((fullness, pk))
    for tier in tiers.values():
        if len(tier) >= MERGED_AT_ONCE:
            tier.sort()
            while sum(fullness for fullness, _pk in tier) > 1:
                tier.pop()
            return [pk for _fullness, pk in tier]
    return []


def _replace(old: list[int], waiting: QuerySet[Text] | None = None) -> None:
    """Build one segment from the texts of these, or from some that are in none."""
    texts = Text.objects.filter(segment__in=old) if waiting is None else waiting
    changed: list[Words] = []
    is_outdated = waiting is not None or Segment.objects.filter(pk__in=old).exclude(edition=words.EDITION).exists()
    if is_outdated:
        sources, changed = _cut_again(texts, math.inf if old else MAX_WORDS)
    else:
        rows = texts.values_list("pk", "language", "words__title", "words__body")
        sources = [Source(pk, language, title or "", body or "") for pk, language, title, body in rows]
    built = build(sources) if sources else None
    try:
        with transaction.atomic():
            if Segment.objects.filter(pk__in=old).delete()[0] != len(old):
                raise _OvertakenError
            for pk in old:
                Postings.objects.filter(pk__gte=pk << START_BITS, pk__lt=(pk + 1) << START_BITS).delete()
            if built:
                _store(built, old)
            if is_outdated:
                _keep_cuts(sources, changed)
    except _OvertakenError:
        log.info("Part of the search index changed while it was being rebuilt. It will be rebuilt again.")


def _store(built: Built, old: list[int]) -> None:
    segment = Segment.objects.create(
        edition=words.EDITION,
        text_count=len(built.texts),
        word_count=int(built.texts["title"].sum() + built.texts["body"].sum()),
        bits=built.bits,
        texts=built.texts.tobytes(),
    )
    texts = Text.objects.filter(pk__in=among(built.texts["id"].tolist()))
    unmoved = texts.filter(segment__in=old) if old else texts.filter(segment=None)
    if unmoved.update(segment=segment.pk) != len(built.texts):
        raise _OvertakenError
    blocks = (Postings(segment.pk << START_BITS | number, data) for number, data in enumerate(built.blocks))
    Postings.objects.bulk_create(blocks, 200)


def _cut_again(texts: QuerySet[Text], most_words: float) -> tuple[list[Source], list[Words]]:
    """Cut written texts into words by today's rules. Return them, and the rows of those that come out differently."""
    sources = []
    changed = []
    length = 0
    for pk in sorted(ids_of(texts)):
        row = Words.objects.filter(pk=pk).first()
        if row is None:  # it has just been deleted
            sources.append(Source(pk, "", "", ""))
            continue
        written = zlib.decompress(row.written_body).decode()
        language = language_of(f"{row.written_title} {written}")
        source = Source(pk, language, words.spaced(row.written_title), words.spaced(written))
        sources.append(source)
        if (row.title, row.body) != (source.title, source.body):
            row.title = source.title
            row.body = source.body
            changed.append(row)
        length += source.body.count(" ")
        if length > most_words:
            break
    return sources, changed


def _keep_cuts(sources: list[Source], changed: list[Words]) -> None:
    Words.objects.filter(pk__in=among(row.pk for row in changed)).delete()  # the former index follows no update
    Words.objects.bulk_create(changed, 100)
    by_language = defaultdict(list)
    for source in sources:
        by_language[source.language].append(source.id)
    for language, ids in by_language.items():
        Text.objects.filter(pk__in=among(ids)).exclude(language=language).update(language=language)
