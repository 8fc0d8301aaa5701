import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("acquisition", "0002_borrowed_payloads_and_held_imports"), ("catalog", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Unrendered",
            fields=[
                (
                    "capture",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="acquisition.capture",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="importedrecord",
            name="earlier_xml",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="record",
            name="amendments",
            field=models.JSONField(default=dict, editable=False),
        ),
        migrations.AddField(
            model_name="record",
            name="other_languages",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.CreateModel(
            name="WaitingImport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("identifier", models.CharField(blank=True, max_length=500)),
                ("xml", models.TextField()),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="waiting_imports", to="catalog.record"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("copy", "catalog_copy"),
                migrations.RenameModel("Copy", "TextCopy"),
            ]
        ),
    ]
