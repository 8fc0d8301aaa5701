"""The index of our own. The worker fills it, and the former index answers until then."""

from typing import Any

from django.db import migrations, models

import catalog.models.fulltext


def tune(apps: Any, schema_editor: Any) -> None:
    """Postings hardly compress, and PostgreSQL's statistics would keep erased words."""
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("ALTER TABLE catalog_postings ALTER data SET STORAGE EXTERNAL, ALTER data SET STATISTICS 0")
        schema_editor.execute("ALTER TABLE catalog_copyblock ALTER data SET STORAGE EXTERNAL")
        for column in ("title", "body", "written_title", "written_body"):
            schema_editor.execute(f"ALTER TABLE catalog_words ALTER {column} SET STATISTICS 0")


class Migration(migrations.Migration):

    dependencies = [
        ('catalog', '0009_fold_again'),
    ]

    operations = [
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('block', models.BigIntegerField(db_index=True)),
                ('stamp', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='CopyBlock',
            fields=[
                ('number', models.BigIntegerField(primary_key=True, serialize=False)),
                ('stamp', models.BigIntegerField()),
                ('data', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Postings',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Segment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stamp', models.BigIntegerField(default=catalog.models.fulltext.new_stamp)),
                ('edition', models.PositiveSmallIntegerField()),
                ('text_count', models.PositiveIntegerField()),
                ('word_count', models.PositiveIntegerField()),
                ('bits', models.PositiveSmallIntegerField()),
                ('texts', models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name='leftover',
            name='segment',
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='text',
            name='language',
            field=models.CharField(blank=True, max_length=3),
        ),
        migrations.AddField(
            model_name='text',
            name='segment',
            field=models.BigIntegerField(db_index=True, null=True),
        ),
        migrations.RunPython(tune, migrations.RunPython.noop),
    ]
