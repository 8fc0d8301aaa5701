from typing import Any

import django.core.validators
from django.db import migrations, models


def read_again(apps: Any, schema_editor: Any) -> None:
    """Have captures read again, since their fingerprints cannot be compared with those that are taken now."""
    apps.get_model("appraisal", "Reading").objects.exclude(rest_print="").update(prints={}, url_count=-1)


class Migration(migrations.Migration):
    dependencies = [("appraisal", "0001_initial")]

    operations = [
        *[
        migrations.AddField(model, "tries", models.PositiveSmallIntegerField(default=0, editable=False))
        for model in ("examination", "exploration", "livecheck", "source")
    ],
        migrations.AlterField(
            model_name='exploration',
            name='budget',
            field=models.PositiveIntegerField(default=500, help_text='How many pages to look at, from 10 to 20,000. Allow about a second for each.', validators=[django.core.validators.MinValueValidator(10), django.core.validators.MaxValueValidator(20000)], verbose_name='maximum pages'),
        ),
        migrations.AlterField(
            model_name='exploration',
            name='keywords',
            field=models.CharField(blank=True, help_text="Words to look for, in addition to those of the collection's own sites.", max_length=2000, verbose_name='keywords'),
        ),
        migrations.AlterField(
            model_name='source',
            name='daily_cap',
            field=models.PositiveSmallIntegerField(default=0, help_text='The best links go into the “Once” bucket. Enter 0 to decide on each link yourself.', validators=[django.core.validators.MaxValueValidator(1000)], verbose_name='maximum links to approve automatically each day'),
        ),
        migrations.AlterField(
            model_name='source',
            name='keywords',
            field=models.CharField(blank=True, help_text='Words or phrases, separated by commas. A post needs one of them. Put - before any to avoid.', max_length=2000, verbose_name='keywords'),
        ),
        migrations.AlterField(
            model_name='source',
            name='least_authors',
            field=models.PositiveSmallIntegerField(default=1, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000)], verbose_name='minimum authors for automatic approval'),
        ),
        migrations.AlterField(
            model_name='source',
            name='minutes',
            field=models.PositiveSmallIntegerField(choices=[(5, 'Every 5 minutes'), (15, 'Every 15 minutes'), (60, 'Every hour'), (1440, 'Every day')], default=15, verbose_name='how often to read it'),
        ),
        migrations.RunPython(read_again, migrations.RunPython.noop, elidable=True),
    ]
