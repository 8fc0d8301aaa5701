"""The index of the table `Words`: all that differs between SQLite's FTS5 and PostgreSQL's tsvector.

The databases only say which texts match. Their own ranking is not used: FTS5's weighs a word by how many texts hold it,
closed ones too, so the order of results would tell of those.
"""

from collections.abc import Iterator
from typing import Any

from django.db import connection, transaction
from django.db.models import Q

from catalog.idlists import among, ids_of
from catalog.models import Words

_MERGED_PAGES = 200  # in one transaction

_TITLE = "array_to_tsvector(array_remove(string_to_array(title, ' '), ''))"
_WHOLE = "array_to_tsvector(array_remove(string_to_array(title || body, ' '), ''))"
_SCHEMA = {
    "sqlite": [
        """CREATE VIRTUAL TABLE IF NOT EXISTS catalog_words_index USING fts5(
            title, body, content=catalog_words, content_rowid=text_id, tokenize=ascii, columnsize=0)""",
        """CREATE TRIGGER IF NOT EXISTS catalog_words_added AFTER INSERT ON catalog_words BEGIN
            INSERT INTO catalog_words_index (rowid, title, body) VALUES (new.text_id, new.title, new.body); END""",
        """CREATE TRIGGER IF NOT EXISTS catalog_words_deleted AFTER DELETE ON catalog_words BEGIN
            INSERT INTO catalog_words_index (catalog_words_index, rowid, title, body)
            VALUES ('delete', old.text_id, old.title, old.body); END""",
    ],
    "postgresql": [
        # A search visits the row of every match, so the bodies are kept out of the rows.
        """ALTER TABLE catalog_words SET (toast_tuple_target = 300),
            ALTER title SET STORAGE MAIN, ALTER body SET STORAGE EXTERNAL, ALTER written_body SET STORAGE EXTERNAL""",
        f"CREATE INDEX IF NOT EXISTS catalog_words_title ON catalog_words USING gin (({_TITLE}))",
        f"CREATE INDEX IF NOT EXISTS catalog_words_whole ON catalog_words USING gin (({_WHOLE}))",
    ],
}
# For a common word the planner would sooner read every text, not knowing what it costs to make their vectors.
_BY_INDEX = (
    "SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL work_mem = '64MB'; "
    "SET LOCAL max_parallel_workers_per_gather = 0; "
)


def create(**kwargs: Any) -> None:
    """After every migration, since SQLite drops a table's triggers when a migration alters the table."""
    if Words._meta.db_table in connection.introspection.table_names():
        with connection.cursor() as cursor:
            for statement in _SCHEMA[connection.vendor]:
                cursor.execute(statement)


def matching(phrases: list[str], *, in_title: bool = False) -> str:
    """An `IdList` of the texts that hold all of these words. That they stand in order is sure once `confirmed`."""
    # A word is letters and digits alone (see catalog.fulltext.words), so it cannot be either database's syntax.
    if connection.vendor == "sqlite":
        sql = "SELECT group_concat(rowid) FROM catalog_words_index WHERE catalog_words_index MATCH %s"
        asked = " AND ".join(f'{"title:" if in_title else ""}"{phrase}"' for phrase in phrases)
    else:
        vector = _TITLE if in_title else _WHOLE
        sql = f"{_BY_INDEX}SELECT array_agg(text_id)::text FROM catalog_words WHERE {vector} @@ %s::tsquery"
        asked = " & ".join(f"'{word}'" for phrase in phrases for word in phrase.split())
    with connection.cursor() as cursor:
        cursor.execute(sql, [asked])  # PostgreSQL runs the statements as one transaction, with which LOCAL ends
        return (cursor.fetchone()[0] or "").strip("{}")


def confirmed(ids: list[int], phrases: list[str]) -> list[int]:
    """A tsvector forgets positions past the 16,383rd word, so PostgreSQL looks for phrases in the words themselves."""
    tests = [Q(title__contains=phrase) | Q(body__contains=phrase) for phrase in phrases if " " in phrase.strip()]
    if connection.vendor == "sqlite" or not tests:
        return ids
    kept = set(ids_of(Words.objects.filter(*tests, pk__in=among(ids))))
    return [pk for pk in ids if pk in kept]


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
        if not connection.in_atomic_block:
            cursor.execute(
                "PRAGMA wal_checkpoint(TRUNCATE)" if connection.vendor == "sqlite" else "VACUUM catalog_words"
            )


def _merge_steps() -> Iterator[int]:
    """A negative number sets out to merge all segments into one, and positive ones go on with that."""
    yield -_MERGED_PAGES
    while True:
        yield _MERGED_PAGES
