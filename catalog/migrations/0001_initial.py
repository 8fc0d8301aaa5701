import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('acquisition', '0001_initial'),
        ('collections', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Record',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('published', 'Published')], default='draft', max_length=20)),
                ('title', models.CharField(max_length=500, verbose_name='title')),
                ('alternative_title', models.CharField(blank=True, max_length=500, verbose_name='alternative title')),
                ('abstract', models.TextField(blank=True, verbose_name='abstract')),
                ('language', models.CharField(blank=True, max_length=3, verbose_name='language')),
                ('edited', models.JSONField(default=list, editable=False)),
                ('stale', models.BooleanField(db_index=True, default=True, editable=False)),
                ('sort_name', models.CharField(db_index=True, editable=False, max_length=300)),
                ('keywords', models.TextField(editable=False)),
                ('updated_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='record', to='collections.site')),
                ('source', models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='acquisition.capture')),
            ],
        ),
    ]
