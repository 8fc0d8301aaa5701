"""The index of the table `Words`: all that differs between SQLite's FTS5 and PostgreSQL's GIN.

The databases only say which texts match. Their own ranking is not used: FTS5's weighs a word by how many texts hold it,
closed ones too, so the order of results would tell of those.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from django.db import connection, transaction
from django.db.models import Q, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from catalog.models import Words
from core.batches import batches
from core.db.id_lists import among, ids_of, numbers
from core.db.sqlite_log import empty_log

if TYPE_CHECKING:
    import numpy as np

TITLE_STEP = 1_000_000  # more than any title's bytes, times the most phrases in a question
_MERGED_PAGES = 200  # in one transaction
_CONFIRMED_AT_ONCE = 400

_TERMS = "catalog_terms(string_to_array(title || body, ' '))"
_SCHEMA = {
    "sqlite": [
        """CREATE VIRTUAL TABLE IF NOT EXISTS catalog_words_index USING fts5(
            title, body, content=catalog_words, content_rowid=text_id, tokenize=ascii, columnsize=0)""",
        """CREATE TRIGGER IF NOT EXISTS catalog_words_added AFTER INSERT ON catalog_words BEGIN
            INSERT INTO catalog_words_index (rowid, title, body) VALUES (new.text_id, new.title, new.body); END""",
        """CREATE TRIGGER IF NOT EXISTS catalog_words_deleted AFTER DELETE ON catalog_words BEGIN
            INSERT INTO catalog_words_index (catalog_words_index, rowid, title, body)
            VALUES ('delete', old.text_id, old.title, old.body); END""",
        # A search reads the title of every match, and the table's rows are too wide for that.
        "CREATE INDEX IF NOT EXISTS catalog_words_titles ON catalog_words (text_id, title)",
    ],
    "postgresql": [
        # A search visits the row of every match, so the bodies are kept out of the rows.
        """ALTER TABLE catalog_words SET (toast_tuple_target = 300),
            ALTER title SET STORAGE MAIN, ALTER body SET STORAGE EXTERNAL, ALTER written_body SET STORAGE EXTERNAL""",
        # GIN knows no positions, so each pair of neighbours is a term too. Pairs share 16,384 terms: that rules out
        # most texts that lack a phrase, and keeps the index small and quick to add to.
        """CREATE OR REPLACE FUNCTION catalog_terms(words text[]) RETURNS bigint[] IMMUTABLE STRICT RETURN
            ARRAY(SELECT hashtextextended(unnest(words), 0)) || ARRAY(
                SELECT hashtextextended(word, hashtextextended(before, 0)) & 16383
                FROM (SELECT unnest(words) AS before, unnest(words[2:]) AS word) AS pairs WHERE word IS NOT NULL)""",
        f"CREATE INDEX IF NOT EXISTS catalog_words_index ON catalog_words USING gin (({_TERMS}))",
        # Statistics would be slow to gather, and would keep erased words.
        "ALTER INDEX catalog_words_index ALTER 1 SET STATISTICS 0",
        """ALTER TABLE catalog_words ALTER title SET STATISTICS 0, ALTER body SET STATISTICS 0,
            ALTER written_title SET STATISTICS 0, ALTER written_body SET STATISTICS 0""",
    ],
}
# For a common word the planner would sooner read every text, not knowing what it costs to make their terms.
_BY_INDEX = (
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL work_mem = '64MB'; "
    "SET LOCAL max_parallel_workers_per_gather = 0; "
)


def create(**kwargs: Any) -> None:
    """Create the index. It runs after every migration, since SQLite drops a table's triggers when it is altered."""
    if Words._meta.db_table in connection.introspection.table_names():
        with connection.cursor() as cursor:
            for statement in _SCHEMA[connection.vendor]:
                cursor.execute(statement)


def matching(phrases: list[str], in_title: Iterable[str] = ()) -> tuple["np.ndarray", "np.ndarray"]:
    """Return the ids of the texts with these words (see `confirmed` for their order), and each title's weight.

    That is TITLE_STEP for each of `in_title` that it holds, less a little for its length.
    """
    sought = list(in_title)
    if connection.vendor == "sqlite":
        held = " + ".join(["0", *("(instr(words.title, %s) > 0)" for _phrase in sought)])
        weight = f"({held}) * ({TITLE_STEP} - length(CAST(words.title AS BLOB)))"
        titles = "CROSS JOIN catalog_words AS words INDEXED BY catalog_words_titles ON text_id = found.rowid"
        sql = f"""SELECT group_concat(found.rowid), group_concat({weight if sought else "'0'"})
            FROM catalog_words_index AS found {titles if sought else ""} WHERE catalog_words_index MATCH %s"""
        # A word is letters and digits alone (see catalog.fulltext.words), so it cannot be FTS5's syntax.
        asked = [" AND ".join(f'"{phrase}"' for phrase in phrases)]
    else:
        held = " + ".join(["0", *("(strpos(title, %s) > 0)::int" for _phrase in sought)])
        weight = f"({held}) * ({TITLE_STEP} - octet_length(title))"
        terms = " || ".join("catalog_terms(string_to_array(%s, ' '))" for _phrase in phrases)
        sql = f"""{_BY_INDEX}SELECT array_agg(text_id)::text, array_agg({weight})::text FROM catalog_words
            WHERE {_TERMS} @> ({terms})"""
        asked = [phrase.strip() for phrase in phrases]
    with connection.cursor() as cursor:
        cursor.execute(sql, sought + asked)  # PostgreSQL runs the statements as one transaction, with which LOCAL ends
        ids, weights = (numbers((column or "").strip("{}")) for column in cursor.fetchone())
    return ids, weights


def confirmed(ids: list[int], phrases: list[str]) -> Iterator[int]:
    """Yield the texts that really hold the phrases. PostgreSQL's index lets a few through that do not."""
    tests = [_holds("title", phrase) | _holds("body", phrase) for phrase in phrases if " " in phrase.strip()]
    if connection.vendor == "sqlite" or not tests:
        yield from ids
        return
    for batch in batches(ids, _CONFIRMED_AT_ONCE):
        kept = set(ids_of(Words.objects.filter(*tests, pk__in=among(batch))))
        yield from (pk for pk in batch if pk in kept)


def _holds(column: str, phrase: str) -> Q:
    return Q(GreaterThan(StrIndex(column, Value(phrase)), 0))  # three times as quick as LIKE


def compact() -> None:
    """Rewrite the index without the words of deleted texts. Others can write meanwhile."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for pages in _merge_steps():
                with transaction.atomic():
                    before = connection.connection.total_changes
                    cursor.execute(
                        "INSERT INTO catalog_words_index (catalog_words_index, rank) VALUES ('merge', %s)", [pages]
                    )
                    if connection.connection.total_changes - before < 2:  # FTS5's way to say that nothing was left
                        break
        elif not connection.in_atomic_block:
            cursor.execute("VACUUM catalog_words")
    empty_log()  # an erasure tries again until this succeeds


def _merge_steps() -> Iterator[int]:
    """Yield FTS5's merge arguments: a negative one starts merging all segments, and positive ones continue."""
    yield -_MERGED_PAGES
    while True:
        yield _MERGED_PAGES
