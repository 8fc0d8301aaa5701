import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("collections", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name='event',
            name='private_text',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='nomination',
            name='held_contacts',
            field=models.JSONField(default=list, editable=False),
        ),
        migrations.AlterField(
            model_name='apitoken',
            name='name',
            field=models.CharField(help_text='What will use it, so that you know it later.', max_length=100, verbose_name='What will use the token, so that you can recognise it.'),
        ),
        migrations.AlterField(
            model_name='collection',
            name='sampling_statement',
            field=models.TextField(blank=True, help_text='Whether the collection holds all such sites or a sample, and how it was drawn. Shown to the public.', max_length=20000, verbose_name='sampling statement'),
        ),
        migrations.AlterField(
            model_name='field',
            name='most',
            field=models.PositiveSmallIntegerField(default=1, validators=[django.core.validators.MinValueValidator(1)], verbose_name='maximum terms'),
        ),
        migrations.AlterField(
            model_name='producertype',
            name='sampling_statement',
            field=models.TextField(blank=True, help_text='Whether you collect all of them or a sample, and how it was drawn. Shown to the public.', max_length=20000, verbose_name='sampling statement'),
        ),
        migrations.AlterField(
            model_name='publicform',
            name='most_a_day',
            field=models.PositiveIntegerField(default=1000, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100000)], verbose_name='maximum per day from everyone'),
        ),
        migrations.AlterField(
            model_name='publicform',
            name='most_an_hour',
            field=models.PositiveIntegerField(default=20, help_text='People on one network, such as a class, count as one visitor.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(100000)], verbose_name='maximum per hour from one visitor'),
        ),
    ]
