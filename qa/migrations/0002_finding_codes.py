from typing import Any

import django.core.validators
from django.db import migrations, models


def check_again(apps: Any, schema_editor: Any) -> None:
    """Have the checks run again on the captures that they may have misjudged: stopped ones and patched ones."""
    misjudged = models.Q(capture__halt="stop") | models.Q(capture__patches__state="finished")
    apps.get_model("qa", "Check").objects.filter(misjudged).update(is_due=True, tries=0)


class Migration(migrations.Migration):
    dependencies = [("qa", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("round", "qa_round"),
                migrations.RenameModel("Round", "ReviewRound"),
                migrations.AlterModelOptions("reviewround", {"verbose_name": "round"}),
            ]
        ),
        migrations.AlterField(
            model_name='acceptance',
            name='code',
            field=models.CharField(max_length=20),
        ),
        migrations.AlterField(
            model_name='finding',
            name='code',
            field=models.CharField(db_index=True, max_length=20),
        ),
        migrations.AlterField(
            model_name='policy',
            name='completeness_percent',
            field=models.PositiveIntegerField(default=90, help_text='Warn if a smaller share of embedded files was captured.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='Completeness (%)'),
        ),
        migrations.AlterField(
            model_name='policy',
            name='damage_percent',
            field=models.PositiveIntegerField(default=25, help_text='From this score, missing embedded files are serious.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='Damage (%)'),
        ),
        migrations.AlterField(
            model_name='policy',
            name='deadline_hours',
            field=models.PositiveIntegerField(default=72, help_text='The time from the end of a capture to its review.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(8784)], verbose_name='Deadline (hours)'),
        ),
        migrations.AlterField(
            model_name='policy',
            name='dormant_captures',
            field=models.PositiveIntegerField(default=3, help_text='In how many captures in a row.', validators=[django.core.validators.MinValueValidator(2), django.core.validators.MaxValueValidator(100000)], verbose_name='Dormant after (captures)'),
        ),
        migrations.AlterField(
            model_name='policy',
            name='drift_percent',
            field=models.PositiveIntegerField(default=20, help_text='Warn of a new owner if the site keeps fewer of its words than this.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100)], verbose_name='Content drift (%)'),
        ),
        migrations.AlterField(
            model_name='policy',
            name='error_percent',
            field=models.PositiveIntegerField(default=20, help_text='Warn if this share of requests failed. Twice as many is serious.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100)], verbose_name='Errors (%)'),
        ),
        migrations.AlterField(
            model_name='policy',
            name='few_files',
            field=models.PositiveIntegerField(default=10, help_text='A capture with fewer files than this gets a warning.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(100000)], verbose_name='Few files'),
        ),
        migrations.RunPython(check_again, migrations.RunPython.noop, elidable=True),
    ]
