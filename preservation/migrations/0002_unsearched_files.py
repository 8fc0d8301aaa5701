from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("acquisition", "0002_borrowed_payloads"),
        ("preservation", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="unsearched_files",
            field=models.ManyToManyField(related_name="awaited_searches", to="acquisition.warcfile"),
        ),
    ]
