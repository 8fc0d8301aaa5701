import re
from typing import Any

from django.db import migrations
from django.db.models import F

ROBOTS_REASON = re.compile(r"Ignore robots\.txt \(.*\)", re.DOTALL)


def hide_reasons(apps: Any, schema_editor: Any) -> None:
    """Move the reasons for deactivating, and for ignoring robots.txt, out of the text that all staff read."""
    events = apps.get_model("collections", "Event").objects
    events.filter(kind="deactivated", text__contains=": ").update(private_text=F("text"), text="Deactivated")
    with_reason = events.filter(text__contains="Ignore robots.txt (")
    for text in list(with_reason.order_by().values_list("text", flat=True).distinct()):
        with_reason.filter(text=text).update(private_text=text, text=ROBOTS_REASON.sub("Ignore robots.txt", text))


def forget_present_names(apps: Any, schema_editor: Any) -> None:
    """Remove each former name that its producer has taken again."""
    apps.get_model("collections", "FormerName").objects.filter(sort_name=F("producer__sort_name")).delete()


class Migration(migrations.Migration):
    dependencies = [("collections", "0002_private_text_and_held_contacts")]

    operations = [
        migrations.RunPython(hide_reasons, migrations.RunPython.noop, elidable=True),
        migrations.RunPython(forget_present_names, migrations.RunPython.noop, elidable=True),
    ]
