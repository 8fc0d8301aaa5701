"""What the editor offers while a cataloguer types: the names and headings that the collection uses already."""

from collections import Counter

from catalog.models import Record
from catalog.records.headings import typed
from collection.models import Collection

RECORDS_READ = 1000
MAX_OFFERED = 300


def pick_lists(collection: Collection) -> dict[str, list[str]]:
    """Return suggestions by field, from recent records. What cataloguers chose goes before what patterns made."""
    records = Record.objects.filter(site__collection=collection)
    recent = records.order_by("-updated_at").values("pk")[:RECORDS_READ]
    fields = ("edited", "names", "subjects", "places", "publisher")
    used: dict[str, Counter[str]] = {name: Counter() for name in fields[1:]}
    for edited, names, subjects, places, publisher in Record.objects.filter(pk__in=recent).values_list(*fields):
        texts = [entry["name"] for entry in names], map(typed, subjects), places, filter(None, [publisher])
        for name, own in zip(used, texts, strict=True):
            used[name].update(dict.fromkeys(own, RECORDS_READ if name in edited else 1))
    return {name: sorted(text for text, _uses in counts.most_common(MAX_OFFERED)) for name, counts in used.items()}
