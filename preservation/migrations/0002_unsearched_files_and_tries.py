from django.db import migrations, models

import preservation.models.packages


class Migration(migrations.Migration):
    dependencies = [("acquisition", "0002_borrowed_payloads_and_held_imports"), ("preservation", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="erasure",
            name="unsearched_files",
            field=models.ManyToManyField(related_name="awaited_searches", to="acquisition.warcfile"),
        ),
        migrations.AddField("pagemap", "tries", models.PositiveSmallIntegerField(default=0)),
        migrations.AlterField(
            "package", "format", models.CharField(choices=preservation.models.packages.format_choices, max_length=10)
        ),
        migrations.AlterField(
            model_name='storedfile',
            name='kind',
            field=models.CharField(choices=[('warc', 'WARC file'), ('original', 'Original import'), ('logs', 'Crawl log and reports'), ('order', 'Erasure order')], max_length=10),
        ),
    ]
