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
            name='Leftover',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
            ],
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
                ('collection', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.site')),
            ],
        ),
        migrations.CreateModel(
            name='Layout',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('facets', models.JSONField()),
                ('columns', models.JSONField()),
                ('per_page', models.PositiveSmallIntegerField(default=10)),
                ('collection', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection')),
                ('producer_type', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.producertype')),
            ],
        ),
        migrations.CreateModel(
            name='Record',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('facts', models.TextField(editable=False)),
                ('keywords', models.TextField(editable=False)),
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
                ('sort_title', models.CharField(editable=False, max_length=300)),
                ('first_captured', models.DateTimeField(editable=False, null=True)),
                ('last_captured', models.DateTimeField(editable=False, null=True)),
                ('years', models.JSONField(default=list, editable=False)),
                ('condition', models.CharField(blank=True, editable=False, max_length=30)),
                ('stale', models.BooleanField(db_index=True, default=True, editable=False)),
                ('public_since', models.DateTimeField(db_index=True, editable=False, null=True)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='record', to='collections.site')),
                ('source', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='acquisition.capture')),
            ],
        ),
        migrations.CreateModel(
            name='ImportedRecord',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('identifier', models.CharField(blank=True, max_length=500)),
                ('is_adopted', models.BooleanField(default=False)),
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
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('changes', models.JSONField()),
                ('actor', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('record', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='revisions', to='catalog.record')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Words',
            fields=[
                ('text', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='words', serialize=False, to='catalog.text')),
                ('title', models.TextField()),
                ('body', models.TextField()),
                ('written_title', models.TextField()),
                ('written_body', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Copy',
            fields=[
                ('resource', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='text_copy', serialize=False, to='acquisition.resource')),
                ('at', models.DateTimeField()),
                ('page', models.BigIntegerField()),
                ('depth', models.PositiveSmallIntegerField()),
                ('text', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='copies', to='catalog.text')),
            ],
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(condition=models.Q(('state', 'draft')), fields=['site'], name='draft_records'),
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(fields=['sort_name', 'id', 'site'], name='catalog_rec_sort_na_3e38d9_idx'),
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(fields=['sort_title', 'site'], name='catalog_rec_sort_ti_7b1a0d_idx'),
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(fields=['first_captured', 'site'], name='catalog_rec_first_c_e25aa0_idx'),
        ),
        migrations.AddIndex(
            model_name='text',
            index=models.Index(fields=['site', 'fingerprint'], name='catalog_tex_site_id_63e5a2_idx'),
        ),
        migrations.AddIndex(
            model_name='text',
            index=models.Index(fields=['site', 'digest'], name='catalog_tex_site_id_1ae661_idx'),
        ),
        migrations.AddIndex(
            model_name='copy',
            index=models.Index(fields=['text', 'at'], name='catalog_cop_text_id_a3302b_idx'),
        ),
    ]
