from typing import Any

from django.db import migrations

from core.db.walks import in_batches
from core.text import folded

MAX_NAME = 300
FOLDED = {"Producer": ["sort_name"], "FormerName": ["sort_name"], "Site": ["sort_name", "keywords"]}


def fold_again(apps: Any, schema_editor: Any) -> None:
    """Fold names afresh from how they are written, since the earlier folding lost marks that are now kept."""
    for name, fields in FOLDED.items():
        model = apps.get_model("collections", name)
        rows = model.objects.order_by("pk")
        if name == "Site":
            rows = rows.prefetch_related("producer__former_names", "seeds")
        for batch in in_batches(rows):
            model.objects.bulk_update([row for row in batch if _refolded(name, row)], fields)


def _refolded(name: str, row: Any) -> bool:
    """Set the row's folded fields, and return whether any has changed."""
    if name == "Site":
        names = [row.producer.name, *(former.name for former in row.producer.former_names.all())]
        short_url = row.url.partition("://")[2].removeprefix("www.").removesuffix("/")
        fresh = {
            "sort_name": folded(row.producer.name or short_url)[:MAX_NAME],
            "keywords": folded(" ".join([*names, *([seed.url for seed in row.seeds.all()] or [row.url])])),
        }
    else:
        fresh = {"sort_name": folded(row.name)[: MAX_NAME if name == "Producer" else None]}
    has_changed = any(getattr(row, field) != value for field, value in fresh.items())
    vars(row).update(fresh)
    return has_changed


class Migration(migrations.Migration):
    dependencies = [("collections", "0007_sign_on")]

    operations = [migrations.RunPython(fold_again, migrations.RunPython.noop, elidable=True)]
