from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("acquisition", "0009_jobs_references_renderings"),
    ]

    operations = [
        migrations.AddField(
            model_name="capture",
            name="proxy_failed_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AlterField(
            model_name="alert",
            name="kind",
            field=models.CharField(
                choices=[
                    ("workers", "Workers have stopped"),
                    ("scheduler", "The scheduler has stopped"),
                    ("disk", "The disk is nearly full"),
                    ("proxy", "The proxy is not working"),
                    ("late", "A bucket is late"),
                    ("agent", "An agent has not delivered"),
                    ("site", "A high-priority site failed"),
                    ("end-date", "The collection's end date"),
                    ("budget", "The collection's storage budget"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="capture",
            name="halt",
            field=models.CharField(
                blank=True,
                choices=[("pause", "Pause"), ("disk", "Disk"), ("stop", "Stop"), ("proxy", "Proxy")],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(condition=models.Q(("halt", "proxy")), fields=["site"], name="proxy_stopped_captures"),
        ),
    ]
