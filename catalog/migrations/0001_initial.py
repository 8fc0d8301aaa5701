import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('acquisition', '0001_initial'),
        ('collections', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Record',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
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
                ('sort_name', models.CharField(db_index=True, editable=False, max_length=300)),
                ('keywords', models.TextField(editable=False)),
                ('first_captured', models.DateTimeField(editable=False, null=True)),
                ('last_captured', models.DateTimeField(editable=False, null=True)),
                ('years', models.JSONField(default=list, editable=False)),
                ('condition', models.CharField(blank=True, editable=False, max_length=30)),
                ('stale', models.BooleanField(db_index=True, default=True, editable=False)),
                ('public_since', models.DateTimeField(db_index=True, editable=False, null=True)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='record', to='collections.site')),
                ('source', models.ForeignKey(db_constraint=False, editable=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='acquisition.capture')),
            ],
        ),
        migrations.CreateModel(
            name='ImportedRecord',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('identifier', models.CharField(blank=True, max_length=500)),
                ('xml', models.TextField()),
                ('record', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='imports', to='catalog.record')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Revision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('changes', models.JSONField()),
                ('actor', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('record', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='revisions', to='catalog.record')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
    ]
