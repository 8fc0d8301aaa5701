from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("acquisition", "0010_proxy_waits")]

    operations = [
        migrations.AddField("warcimport", "put_off_count", models.PositiveIntegerField(default=0)),
        migrations.AddField("warcimport", "known_files", models.JSONField(default=list)),
    ]
