"""The catalogue of a large collection: drafting, publishing, the desk's pages, harvesting and exporting.

    python benchmarks/records.py [embedded] [shared] [--rows 50000]

Prints the rows of the table in docs/figures.md. `shared` needs PostgreSQL and Redis. Nothing is captured.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from benchmarks.import_list import write_list
from benchmarks.setups import installation, parser_for

# Runs inside the archive. Pages are whole requests through Django: the median of five.
STEPS = """
import statistics, time
from django.db import connection, transaction
from django.test import Client
from catalog.formats import mods
from catalog.records import edits, publication, refresh
from catalog.models import Record
from collection.models import Collection, Site

def job(label, work):
    began = time.perf_counter()
    work()
    print(f"| {label} | {time.perf_counter() - began:.1f} s |")

def page(label, path):
    times = []
    for _ in range(5):
        began = time.perf_counter()
        assert client.get(path).status_code == 200
        times.append(time.perf_counter() - began)
    print(f"| {label} | {statistics.median(times) * 1000:.0f} ms |")

collection, everything = Collection.objects.get(), Record.objects.all()
client = Client(headers={"host": "localhost:8000"})
client.force_login(User.objects.create(username="t", is_superuser=True), "django.contrib.auth.backends.ModelBackend")
ids = list(Site.objects.values_list("pk", flat=True))
job("Drafting every record", transaction.atomic()(lambda: refresh.draft_records(ids)))
connection.cursor().execute("ANALYZE")
job("Publishing and launching", lambda: publication.publish_collection(collection, None))
job("Exporting MODS", lambda: sum(map(len, mods.collection_mods(collection))))
job("Setting every publisher", lambda: edits.edit_in_bulk(everything, "publisher", "set", "A press", None))
pk = everything.last().pk
page("Worklist", "/staff/collections/e/records/")
page("Worklist, filtered", "/staff/collections/e/records/?work=incomplete&q=candidate&page=20")
page("Editor", f"/staff/records/{pk}/")
page("Record", f"/records/{pk}/")
page("OAI-PMH, 200 MODS records", "/oai?verb=ListRecords&metadataPrefix=mods")
page("Sitemap, 10,000 records", "/sitemap-1.xml")
page("Feed", "/feed.xml")
"""


def measure(setup: str, rows: int) -> None:
    with installation(setup) as archive:
        path = archive.folder / "list.csv"
        write_list(path, rows)
        archive.run("create_collection", "e", "--template", "election")
        archive.run("import_seeds", path, "--collection", "e")
        print(f"| With {rows:,} sites | {setup} |\n|---|---|\n{archive.run('shell', '-v0', '-c', STEPS).stdout}")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    args = parser.parse_args()
    for setup in args.runs:
        measure(setup, args.rows)


if __name__ == "__main__":
    main()
