import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('acquisition', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Copy',
            fields=[
                ('resource', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='text_copy', serialize=False, to='acquisition.resource')),
                ('at', models.DateTimeField()),
                ('page', models.BigIntegerField()),
                ('depth', models.PositiveSmallIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Heading',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('language', 'Language'), ('subject', 'Subject'), ('year', 'Year')], max_length=10)),
                ('text', models.CharField(max_length=500)),
            ],
        ),
        migrations.CreateModel(
            name='ImportedRecord',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('identifier', models.CharField(blank=True, max_length=500)),
                ('is_adopted', models.BooleanField(default=False)),
                ('xml', models.TextField()),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Layout',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('facets', models.JSONField()),
                ('columns', models.JSONField()),
                ('per_page', models.PositiveSmallIntegerField(default=10)),
            ],
        ),
        migrations.CreateModel(
            name='Leftover',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
        ),
        migrations.CreateModel(
            name='Record',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('published', 'Published'), ('withdrawn', 'Withdrawn')], default='draft', max_length=20)),
                ('withdrawal_note', models.CharField(blank=True, max_length=500, verbose_name='note for readers')),
                ('title', models.CharField(max_length=500, verbose_name='title')),
                ('alternative_title', models.CharField(blank=True, max_length=500, verbose_name='alternative title')),
                ('names', models.JSONField(blank=True, default=list, verbose_name='names')),
                ('abstract', models.TextField(blank=True, verbose_name='abstract')),
                ('subjects', models.JSONField(blank=True, default=list, verbose_name='subjects')),
                ('language', models.CharField(blank=True, max_length=3, verbose_name='language')),
                ('publisher', models.CharField(blank=True, max_length=500, verbose_name='publisher')),
                ('places', models.JSONField(blank=True, default=list, verbose_name='geographic coverage')),
                ('edited', models.JSONField(default=list, editable=False)),
                ('page_title', models.CharField(blank=True, editable=False, max_length=500)),
                ('page_description', models.TextField(blank=True, editable=False)),
                ('page_language', models.CharField(blank=True, editable=False, max_length=3)),
                ('prefers_page', models.BooleanField(default=False)),
                ('sort_name', models.CharField(editable=False, max_length=300)),
                ('keywords', models.TextField(editable=False)),
                ('first_captured', models.DateTimeField(editable=False, null=True)),
                ('last_captured', models.DateTimeField(editable=False, null=True)),
                ('years', models.JSONField(default=list, editable=False)),
                ('condition', models.CharField(blank=True, editable=False, max_length=30)),
                ('stale', models.BooleanField(db_index=True, default=True, editable=False)),
                ('public_since', models.DateTimeField(db_index=True, editable=False, null=True)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
        ),
        migrations.CreateModel(
            name='Revision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('changes', models.JSONField()),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Text',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('html', 'Web pages'), ('pdf', 'PDF files')], max_length=4)),
                ('first_at', models.DateTimeField()),
                ('last_at', models.DateTimeField()),
                ('fingerprint', models.CharField(max_length=32)),
                ('digest', models.CharField(blank=True, max_length=100)),
            ],
        ),
    ]
