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
            name='FileEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(db_index=True, max_length=500)),
                ('store', models.CharField(blank=True, max_length=500)),
                ('kind', models.CharField(choices=[('fixity check', 'Check'), ('replication', 'Copy'), ('recovery', 'Repair'), ('redaction', 'Erasure')], max_length=20)),
                ('succeeded', models.BooleanField(default=True)),
                ('detail', models.TextField(blank=True)),
                ('at', models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ('warc', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='events', to='acquisition.warcfile')),
            ],
        ),
    ]
