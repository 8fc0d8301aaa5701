import acquisition.models.resources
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
            name='EntryPage',
            fields=[
                ('capture', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='entry_page', serialize=False, to='acquisition.capture')),
                ('key', acquisition.models.resources.BytewiseText(db_index=True)),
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
            ],
        ),
    ]
