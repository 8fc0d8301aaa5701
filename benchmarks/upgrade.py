"""What it costs to rebuild the search index of release 0.1.0, and to search it meanwhile.

    python benchmarks/upgrade.py [embedded] [shared] [--pages 20000]

The pages are those of benchmarks/search.py. Times are CPU times, with the database's. Needs Linux.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.setups import installation, parser_for

QUERIES = ("the", "socket", "table of contents", '"of the"', "conn*")
FORMER_INDEX = {
    "sqlite": [
        """CREATE VIRTUAL TABLE catalog_words_index USING fts5(
            title, body, content=catalog_words, content_rowid=text_id, tokenize=ascii, columnsize=0)""",
        "INSERT INTO catalog_words_index (catalog_words_index) VALUES ('rebuild')",
    ],
    "postgresql": [
        """CREATE FUNCTION catalog_terms(words text[]) RETURNS bigint[] LANGUAGE sql IMMUTABLE STRICT
            RETURN ARRAY(SELECT hashtextextended(unnest(words), 0)) || ARRAY(
                SELECT hashtextextended(word, hashtextextended(before, 0)) & 16383
                FROM (SELECT unnest(words) AS before, unnest(words[2:]) AS word) pairs WHERE word IS NOT NULL)""",
        """CREATE INDEX catalog_words_index ON catalog_words
            USING gin (catalog_terms(string_to_array(title || body, ' ')))""",
        "VACUUM ANALYZE",
    ],
}


def cpu_seconds() -> float:
    """Return this process's time, and that of its PostgreSQL backend."""
    from django.db import connection

    if connection.vendor != "postgresql":
        return time.process_time()
    fields = Path(f"/proc/{connection.connection.get_backend_pid()}/stat").read_text().rpartition(")")[2].split()
    return time.process_time() + (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def search(label: str) -> None:
    from django.test import Client

    reader = Client(headers={"host": "localhost:8000"})
    reader.get("/api/v1/search/pages/", {"q": "zip"})
    found = []
    for words in QUERIES:
        before = cpu_seconds()
        count = reader.get("/api/v1/search/pages/", {"q": words}).json()["count"]
        found.append(f"{words}: {count:,} in {1000 * (cpu_seconds() - before):.0f} ms")
    print(f"  {label}. {'; '.join(found)}", flush=True)


def upgrade(pages: int) -> None:
    """It runs inside the archive."""
    from django.db import connection

    from benchmarks import search_data
    from catalog.fulltext import indexer
    from catalog.fulltext.index import former
    from catalog.models import Text

    search_data.add_pages(search_data.launched_collection(), pages, search_data.paragraphs())
    indexer.pack_copies()
    for statement in FORMER_INDEX[connection.vendor]:
        connection.cursor().execute(statement)
    spent = 0.0
    for label, left in (("Before", pages // 2), ("Halfway", -1)):
        search(label)
        before = cpu_seconds()
        while Text.objects.filter(segment=None).count() > left and indexer.tend_index():
            pass
        spent += cpu_seconds() - before
    search("After")
    assert not former.exists()
    print(f"  Rebuilt in {spent:.1f} s: {pages / spent:,.0f} pages a second")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--pages", type=int, default=20_000)
    options = parser.parse_args()
    for setup in options.runs:
        print(f"{options.pages:,} pages, {setup}", flush=True)
        with installation(setup) as archive:
            code = f"from benchmarks.upgrade import upgrade; upgrade({options.pages})"
            subprocess.run([*archive.command, "shell", "-v0", "-c", code], env=archive.environment, check=True)


if __name__ == "__main__":
    main()
