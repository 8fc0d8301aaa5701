"""The index of release 0.1.0, in SQLite's FTS5 or PostgreSQL's GIN.

In an upgraded archive it finds the texts that no segment has yet, by their exact words. Then it is dropped.
"""

from itertools import chain, repeat

from django.db import connection, transaction
from django.db.models import Q

from catalog.models import Words
from core.db.id_lists import ids_of

_NAME = "catalog_words_index"
_MERGED_PAGES = 200  # in one transaction
_DROPS = {
    "sqlite": [
        "TRIGGER IF EXISTS catalog_words_added",
        "TRIGGER IF EXISTS catalog_words_deleted",
        "INDEX IF EXISTS catalog_words_titles",
        f"TABLE IF EXISTS {_NAME}",
    ],
    "postgresql": ["FUNCTION IF EXISTS catalog_terms CASCADE"],
}
# For a common word the planner would sooner read every text, not knowing what it costs to make their terms.
# The + 0 keeps it from the primary key. It would also make them if it lacked the memory to note each row that it finds.
_BY_GIN = """SET LOCAL enable_seqscan = off; SET LOCAL work_mem = '128MB';
    SELECT text_id FROM catalog_words WHERE text_id + 0 >= %s
    AND catalog_terms(string_to_array(title || body, ' ')) @> catalog_terms(string_to_array(%s, ' ')) AND ({})"""


def exists() -> bool:
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT max(name) FROM sqlite_master WHERE name = %s" if is_sqlite else "SELECT to_regclass(%s)", [_NAME]
        )
        return cursor.fetchone()[0] is not None


def holding(words: str, *, is_prefix: bool, in_title: bool, lowest: int = 0) -> list[int]:
    """Return the ids, from `lowest` on, of the texts with these words in a row.

    They are letters and digits, so they cannot be syntax.
    """
    sought = f" {words}" if is_prefix else f" {words} "
    if not exists() or (is_prefix and connection.vendor == "postgresql"):
        test = Q(title__contains=sought) if in_title else Q(title__contains=sought) | Q(body__contains=sought)
        return ids_of(Words.objects.filter(test, pk__gte=lowest, text__segment=None))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            asked = f'{"title : " if in_title else ""}"{words}"{" *" if is_prefix else ""}'
            cursor.execute(f"SELECT rowid FROM {_NAME} WHERE {_NAME} MATCH %s AND rowid >= %s", [asked, lowest])
        elif in_title or " " in words:  # GIN knows no positions
            columns = ["title"] if in_title else ["title", "body"]
            confirmed = " OR ".join(f"strpos({column}, %s) > 0" for column in columns)
            cursor.execute(_BY_GIN.format(confirmed), [lowest, words, *[sought] * len(columns)])
        else:
            cursor.execute(_BY_GIN.format("true"), [lowest, words])
        return [pk for (pk,) in cursor.fetchall()]


def compact() -> None:
    """Rewrite FTS5's index without the words of deleted texts. Others can write meanwhile."""
    if connection.vendor != "sqlite" or not exists():
        return
    for pages in chain([-_MERGED_PAGES], repeat(_MERGED_PAGES)):  # a negative number starts merging everything
        with transaction.atomic(), connection.cursor() as cursor:
            before = connection.connection.total_changes
            cursor.execute(f"INSERT INTO {_NAME} ({_NAME}, rank) VALUES ('merge', %s)", [pages])
            if connection.connection.total_changes - before < 2:  # FTS5's way to say that nothing was left
                return


def drop() -> None:
    if exists():
        with transaction.atomic(), connection.cursor() as cursor:
            for what in _DROPS[connection.vendor]:
                cursor.execute(f"DROP {what}")
