from typing import Any

from django.db import migrations

from catalog.formats.mods_files import stored
from catalog.formats.mods_reader import values_in
from core.batches import batches

_TEXTS = {
    "date": "Imported date",
    "rights": "Imported rights",
    "collector": "Imported collector",
    "finding_aid": "Imported finding aid",
}
_LISTS = {"identifiers": "Imported identifier", "notes": "Imported note"}


def read_again(apps: Any, schema_editor: Any) -> None:
    """Keep as other fields what an imported record says and 0012 found no room for, since 0.1.0 showed it."""
    adopted = apps.get_model("catalog", "ImportedRecord").objects.filter(is_adopted=True)
    for batch in batches(list(adopted.values_list("pk", flat=True))):
        for imported in adopted.filter(pk__in=batch).select_related("record"):
            record = imported.record
            if left_over := _left_over(record, values_in(stored(imported.xml))):
                record.details += left_over
                record.amendments.pop("details", None)
                record.edited = sorted({*record.edited, "details"})
                record.stale = True
                record.save(update_fields=["details", "edited", "amendments", "stale"])


def _left_over(record: Any, values: dict[str, Any]) -> list[dict[str, str]]:
    details = list(values.get("details", []))
    for name, label in _TEXTS.items():
        if name in values and values[name] != getattr(record, name):
            details.append({"label": label, "text": values[name]})
    for name, label in _LISTS.items():
        details += [
            {"label": label, "text": text} for text in values.get(name, []) if text not in getattr(record, name)
        ]
    return [detail for detail in details if detail not in record.details]


class Migration(migrations.Migration):
    dependencies = [("catalog", "0014_waiting_edits")]

    operations = [migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True)]
