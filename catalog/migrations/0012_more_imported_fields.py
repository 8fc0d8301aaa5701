from typing import Any

from django.db import migrations

from catalog.formats.mods_files import stored
from catalog.formats.mods_reader import values_in
from core.batches import batches

_TEXTS = ("date", "rights", "collector", "finding_aid")
_LISTS = ("identifiers", "notes", "details")


def read_again(apps: Any, schema_editor: Any) -> None:
    """Fill the fields that are now read from imported records. An export would take the lack of one for a deletion."""
    adopted = apps.get_model("catalog", "ImportedRecord").objects.filter(is_adopted=True)
    for batch in batches(list(adopted.values_list("pk", flat=True))):
        for imported in adopted.filter(pk__in=batch).select_related("record"):
            if filled := _fill(imported.record, values_in(stored(imported.xml))):
                imported.record.stale = True
                imported.record.save(update_fields=[*filled, "edited", "amendments", "stale"])


def _fill(record: Any, values: dict[str, Any]) -> list[str]:
    """Set what the record lacks, and return the names of the fields that changed."""
    new = {name: values[name] for name in _TEXTS if name in values and not getattr(record, name)}
    for name in _LISTS:
        held = getattr(record, name)
        new[name] = (held + [item for item in values.get(name, []) if item not in held])[:100]
    for name in {"names", "subjects"}.intersection(record.edited):
        linked = [item for item in values.get(name, []) if "uri" in item]
        new[name] = [
            next((each for each in linked if each == item | {"uri": each["uri"]}), item)
            for item in getattr(record, name)
        ]
    filled = [name for name, value in new.items() if value != getattr(record, name)]
    for name in filled:
        setattr(record, name, new[name])
        record.amendments.pop(name, None)
    record.edited = sorted({*record.edited, *filled})
    return filled


class Migration(migrations.Migration):
    dependencies = [("catalog", "0011_notes_and_sheets")]

    operations = [migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True)]
