from django.db import migrations, models

import webhooks.models
from core.sealing import seal


def seal_addresses(apps, schema_editor):
    rows = apps.get_model("webhooks", "Webhook").objects
    for pk, url in list(rows.values_list("pk", "url")):
        rows.filter(pk=pk).update(url=seal("webhook address", url))


class Migration(migrations.Migration):
    dependencies = [("webhooks", "0001_initial")]

    operations = [
        migrations.AlterField("webhook", "url", models.TextField(verbose_name="address")),
        migrations.RunPython(seal_addresses),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterField("webhook", "url", webhooks.models.SealedAddressField(verbose_name="address")),
            ]
        ),
    ]
