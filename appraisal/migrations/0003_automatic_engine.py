from dataclasses import replace
from typing import Any

from django.db import migrations


def move_to_automatic(apps: Any, schema_editor: Any) -> None:
    """No examination advised Plain, but each copied it from the site's profile. Adopting one must not bring it back."""
    examinations = apps.get_model("appraisal", "Examination").objects
    for examination in list(examinations.filter(profile__engine="plain").select_related("site")):
        own = examination.site.profile
        if not own or own.engine != "plain":
            examinations.filter(pk=examination.pk).update(profile=replace(examination.profile, engine="automatic"))


class Migration(migrations.Migration):
    dependencies = [("appraisal", "0002_tries_and_fingerprints"), ("collections", "0004_automatic_engine")]

    operations = [migrations.RunPython(move_to_automatic, migrations.RunPython.noop, elidable=True)]
