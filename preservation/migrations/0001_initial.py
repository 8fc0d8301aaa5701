import django.db.models.deletion
import django.utils.timezone
import uuid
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
            name='Backup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('path', models.TextField()),
                ('file_count', models.PositiveIntegerField()),
                ('size', models.PositiveBigIntegerField()),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Package',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('format', models.CharField(choices=[('wacz', 'WACZ'), ('bagit', 'BagIt'), ('mets', 'METS')], max_length=10)),
                ('for_partners', models.BooleanField(default=False)),
                ('requested_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('running', 'Building'), ('finished', 'Ready'), ('failed', 'Failed'), ('withdrawn', 'Withdrawn')], db_index=True, default='waiting', max_length=10)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('failures', models.PositiveSmallIntegerField(default=0)),
                ('held_until', models.DateTimeField(null=True)),
                ('percent', models.PositiveSmallIntegerField(default=0)),
                ('message', models.TextField(blank=True)),
                ('ended_at', models.DateTimeField(null=True)),
                ('size', models.PositiveBigIntegerField(null=True)),
                ('sha256', models.CharField(blank=True, max_length=64)),
                ('capture_count', models.PositiveIntegerField(null=True)),
                ('capture', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='acquisition.capture')),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='packages', to='collections.collection')),
                ('requested_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.site')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='PageMap',
            fields=[
                ('capture', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='acquisition.capture')),
                ('stamp', models.CharField(max_length=50)),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('held_until', models.DateTimeField(null=True)),
                ('made_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Store',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('address', models.CharField(max_length=500, unique=True)),
                ('token', models.UUIDField(default=uuid.uuid4)),
                ('is_marked', models.BooleanField(default=False)),
                ('problem', models.TextField(blank=True)),
                ('failing_since', models.DateTimeField(null=True)),
                ('is_reported', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Clearance',
            fields=[
                ('package', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='clearance', serialize=False, to='preservation.package')),
                ('captures', models.JSONField()),
                ('earlier_captures', models.JSONField()),
                ('left_out', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('uuid', models.UUIDField(default=uuid.uuid4, unique=True)),
                ('addresses', models.JSONField()),
                ('captured_from', models.DateField(blank=True, null=True, verbose_name='captured from')),
                ('captured_until', models.DateField(blank=True, null=True, verbose_name='captured until')),
                ('same_content', models.BooleanField(default=False, verbose_name='also erase identical copies at other addresses')),
                ('reason', models.CharField(max_length=500, verbose_name='order or reason')),
                ('ordered_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('lifted_at', models.DateTimeField(null=True)),
                ('is_searched', models.BooleanField(default=False)),
                ('finished_at', models.DateTimeField(null=True)),
                ('problem', models.TextField(blank=True)),
                ('remarks', models.JSONField(default=list)),
                ('lifted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('ordered_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ErasedRecord',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('url', models.TextField()),
                ('at', models.DateTimeField()),
                ('status', models.PositiveSmallIntegerField()),
                ('mime', models.CharField(blank=True, max_length=100)),
                ('digest', models.CharField(max_length=100)),
                ('size', models.PositiveBigIntegerField()),
                ('erased_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('offset', models.PositiveBigIntegerField()),
                ('length', models.PositiveBigIntegerField()),
                ('capture', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='erased_records', to='acquisition.capture')),
                ('file', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='uncut_records', to='acquisition.warcfile')),
                ('erasure', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='records', to='preservation.erasure')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='MappedPage',
            fields=[
                ('resource', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='acquisition.resource')),
                ('position', models.PositiveIntegerField()),
                ('title', models.CharField(max_length=300)),
                ('depth', models.PositiveIntegerField(null=True)),
                ('requisite_count', models.PositiveIntegerField()),
                ('missing_count', models.PositiveIntegerField()),
                ('link_count', models.PositiveIntegerField()),
                ('inbound_count', models.PositiveIntegerField()),
                ('lists', models.JSONField()),
                ('map', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='pages', to='preservation.pagemap')),
            ],
        ),
        migrations.CreateModel(
            name='Removal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500)),
                ('done_at', models.DateTimeField(db_index=True, null=True)),
                ('erasure', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='removals', to='preservation.erasure')),
                ('store', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='removals', to='preservation.store')),
            ],
        ),
        migrations.CreateModel(
            name='StoredFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=500, unique=True)),
                ('kind', models.CharField(choices=[('warc', 'WARC file'), ('original', 'Import, as it came'), ('logs', 'Crawl log and reports'), ('order', 'Erasure order')], max_length=10)),
                ('size', models.PositiveBigIntegerField()),
                ('sha256', models.CharField(max_length=64)),
                ('awaits_papers', models.BooleanField(default=False)),
                ('capture', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='stored_logs', to='acquisition.capture')),
                ('erasure', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='stored', to='preservation.erasure')),
                ('source', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='stored', to='acquisition.warcimport')),
                ('warc', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='stored', to='acquisition.warcfile')),
            ],
        ),
        migrations.CreateModel(
            name='Copy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('state', models.CharField(choices=[('waiting', 'Not yet copied'), ('good', 'Whole'), ('damaged', 'Damaged'), ('missing', 'Missing')], default='waiting', max_length=10)),
                ('checked_at', models.DateTimeField(db_index=True, null=True)),
                ('tried_at', models.DateTimeField(null=True)),
                ('is_asked', models.BooleanField(default=False)),
                ('store', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='copies', to='preservation.store')),
                ('file', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='copies', to='preservation.storedfile')),
            ],
        ),
        migrations.CreateModel(
            name='FileEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('name', models.CharField(db_index=True, max_length=500)),
                ('store', models.CharField(blank=True, max_length=500)),
                ('kind', models.CharField(choices=[('fixity check', 'Check'), ('replication', 'Copy'), ('recovery', 'Repair'), ('redaction', 'Erasure')], max_length=20)),
                ('succeeded', models.BooleanField(default=True)),
                ('detail', models.TextField(blank=True)),
                ('is_news', models.BooleanField(default=False)),
                ('at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('warc', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='events', to='acquisition.warcfile')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('is_news', True)), fields=['id'], name='unreported_damage'), models.Index(condition=models.Q(('succeeded', False), ('kind', 'recovery'), _connector='OR'), fields=['id'], name='incidents')],
            },
        ),
        migrations.AddIndex(
            model_name='storedfile',
            index=models.Index(condition=models.Q(('capture', None), ('erasure', None), ('source', None), ('warc', None)), fields=['id'], name='ownerless_files'),
        ),
        migrations.AddIndex(
            model_name='storedfile',
            index=models.Index(condition=models.Q(('awaits_papers', True)), fields=['id'], name='files_awaiting_papers'),
        ),
        migrations.AddIndex(
            model_name='copy',
            index=models.Index(fields=['store', 'state'], name='preservatio_store_i_c9a37f_idx'),
        ),
        migrations.AddIndex(
            model_name='copy',
            index=models.Index(condition=models.Q(('is_asked', True)), fields=['id'], name='asked_copies'),
        ),
        migrations.AddConstraint(
            model_name='copy',
            constraint=models.UniqueConstraint(fields=('file', 'store'), name='one_copy_in_a_store'),
        ),
    ]
