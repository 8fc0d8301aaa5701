import acquisition.models.resources
import django.core.validators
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
            name='EntryPage',
            fields=[
                ('capture', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='entry_page', serialize=False, to='acquisition.capture')),
                ('key', acquisition.models.resources.BytewiseText(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name='Permission',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('embargo_days', models.PositiveIntegerField(blank=True, help_text='Each capture stays closed for this many days.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(36600)], verbose_name='rolling embargo, in days')),
                ('embargo_until', models.DateField(blank=True, help_text='Every capture stays closed until this day begins.', null=True, verbose_name='embargo until')),
                ('embargo_spares_reading_room', models.BooleanField(default=False, verbose_name='open in the reading room during the embargo')),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='permission', serialize=False, to='collections.site')),
                ('noticed_on', models.DateField(blank=True, null=True, verbose_name='notice given on')),
                ('answer', models.CharField(blank=True, choices=[('refused', 'Refused'), ('reading-room', 'Reading room only'), ('granted', 'Public access granted')], max_length=20, verbose_name="the owner's answer")),
                ('answered_on', models.DateField(blank=True, null=True, verbose_name='answered on')),
                ('source', models.CharField(blank=True, help_text='Such as a letter, a call, a licence or an agreement.', max_length=500, verbose_name='source')),
                ('override', models.PositiveSmallIntegerField(blank=True, choices=[(0, 'Staff only'), (1, 'Reading room'), (2, 'Public')], null=True, verbose_name='override')),
                ('override_reason', models.CharField(blank=True, max_length=500, verbose_name='reason')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='PolicyDetails',
            fields=[
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('embargo_days', models.PositiveIntegerField(blank=True, help_text='Each capture stays closed for this many days.', null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(36600)], verbose_name='rolling embargo, in days')),
                ('embargo_until', models.DateField(blank=True, help_text='Every capture stays closed until this day begins.', null=True, verbose_name='embargo until')),
                ('embargo_spares_reading_room', models.BooleanField(default=False, verbose_name='open in the reading room during the embargo')),
                ('collection', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='policy_details', serialize=False, to='collections.collection')),
                ('notice_days', models.PositiveIntegerField(default=30, help_text='Under opt-out, a site opens this many days after its owner had notice, unless they refuse.', validators=[django.core.validators.MaxValueValidator(36600)], verbose_name='days of notice')),
                ('capture_needs_permission', models.BooleanField(default=False, help_text='Under opt-in only.', verbose_name='capture a site only once its owner has agreed')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ProblemReport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('url', models.TextField()),
                ('kind', models.CharField(choices=[('looks', 'The page looks wrong'), ('missing', 'A page, picture or file is missing'), ('broken', 'Something does not play or work'), ('objection', 'It should not be shown'), ('other', 'Something else')], max_length=10, verbose_name='what is wrong?')),
                ('text', models.TextField(blank=True, max_length=4000, verbose_name='details')),
                ('email', models.EmailField(blank=True, help_text='Only if you would like an answer. It is never shown.', max_length=254, verbose_name='your e-mail address')),
                ('sender', models.CharField(editable=False, max_length=64)),
                ('created_at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('state', models.CharField(choices=[('pending', 'Open'), ('closed', 'Closed')], default='pending', max_length=10)),
                ('closed_at', models.DateTimeField(null=True)),
                ('outcome', models.CharField(blank=True, max_length=500, verbose_name='what was done')),
                ('capture', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='problem_reports', to='acquisition.capture')),
                ('closed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Takedown',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('url', models.TextField(verbose_name='address')),
                ('extent', models.CharField(choices=[('url', 'This address only'), ('prefix', 'This address and everything below it'), ('domain', 'The whole host, and its subdomains')], default='url', max_length=10, verbose_name='covers')),
                ('captured_from', models.DateField(blank=True, null=True, verbose_name='captured from')),
                ('captured_until', models.DateField(blank=True, null=True, verbose_name='captured until')),
                ('spares_reading_room', models.BooleanField(default=False, verbose_name='leave it open in the reading room')),
                ('reason', models.CharField(help_text='Never shown to the public.', max_length=500, verbose_name='reason')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('lifted_at', models.DateTimeField(null=True)),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='takedowns', to='collections.collection')),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('lifted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Span',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('takedown', 'Takedown'), ('answer', 'Answer'), ('override', 'Override')], max_length=10)),
                ('level', models.PositiveSmallIntegerField(choices=[(0, 'Staff only'), (1, 'Reading room'), (2, 'Public')])),
                ('host', acquisition.models.resources.BytewiseText(db_index=True)),
                ('low', acquisition.models.resources.BytewiseText()),
                ('high', acquisition.models.resources.BytewiseText()),
                ('parameter', acquisition.models.resources.BytewiseText(blank=True)),
                ('since', models.DateTimeField(null=True)),
                ('before', models.DateTimeField(null=True)),
                ('site', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='spans', to='collections.site')),
                ('takedown', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='spans', to='access.takedown')),
            ],
        ),
        migrations.CreateModel(
            name='Thumbnail',
            fields=[
                ('due_at', models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ('tries', models.PositiveSmallIntegerField(default=0)),
                ('is_wanted', models.BooleanField(default=False)),
                ('done_at', models.DateTimeField(null=True)),
                ('capture', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='thumbnail', serialize=False, to='acquisition.capture')),
                ('image', models.BinaryField(null=True)),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('due_at__isnull', False)), fields=['capture'], name='thumbnails_due')],
            },
        ),
        migrations.CreateModel(
            name='ThumbnailPart',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('resource', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='acquisition.resource')),
                ('thumbnail', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='access.thumbnail')),
            ],
        ),
        migrations.CreateModel(
            name='Miss',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('url', models.TextField()),
                ('url_hash', models.CharField(max_length=40)),
                ('referrer', models.TextField(blank=True)),
                ('is_page', models.BooleanField(default=False)),
                ('count', models.PositiveIntegerField(default=1)),
                ('seen_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('capture', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='misses', to='acquisition.capture')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('capture', 'url_hash'), name='one_miss_per_url')],
            },
        ),
        migrations.CreateModel(
            name='Use',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('kind', models.CharField(choices=[('record_views', 'Record View'), ('searches', 'Search'), ('replayed_pages', 'Replayed Page'), ('downloads', 'Download')], max_length=20)),
                ('count', models.PositiveIntegerField()),
                ('collection', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection')),
                ('site', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.site')),
            ],
            options={
                'indexes': [models.Index(fields=['site', 'day', 'collection', 'count'], name='access_use_site_id_aa048d_idx')],
            },
        ),
    ]
