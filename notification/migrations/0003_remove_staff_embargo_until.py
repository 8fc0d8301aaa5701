from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("notification", "0002_embargoes_apart"),
    ]

    operations = [
        migrations.RemoveField(model_name="decision", name="staff_embargo_until"),
    ]
