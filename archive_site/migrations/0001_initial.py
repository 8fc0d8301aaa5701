import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('collections', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='ReportMail',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changed_at', models.DateTimeField(auto_now=True)),
                ('frequency', models.CharField(choices=[('week', 'Weekly'), ('month', 'Monthly'), ('quarter', 'Quarterly'), ('year', 'Yearly')], default='month', max_length=10, verbose_name='how often')),
                ('recipients', models.JSONField()),
                ('next_since', models.DateField()),
                ('collection', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection')),
                ('set_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='ReportMessage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('address', models.CharField(max_length=254)),
                ('since', models.DateField()),
                ('until', models.DateField()),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('sending', 'Handed over, fate unknown'), ('sent', 'Sent'), ('filed', 'In the outbox folder, not sent'), ('failed', 'Not delivered')], db_index=True, default='waiting', max_length=10)),
                ('trouble', models.CharField(blank=True, max_length=500)),
                ('queued_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('tried_at', models.DateTimeField(null=True)),
                ('mail', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='archive_site.reportmail')),
            ],
        ),
        migrations.CreateModel(
            name='Tally',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('counted_at', models.DateTimeField()),
                ('stored_bytes', models.PositiveBigIntegerField()),
                ('holdings', models.JSONField()),
                ('collection', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('collection', 'day'), name='one_tally_a_day')],
            },
        ),
    ]
