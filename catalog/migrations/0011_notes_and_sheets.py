import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('catalog', '0010_own_index'),
        ('collections', '0012_tasks'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='record',
            name='finding_aid',
            field=models.CharField(blank=True, max_length=2000, verbose_name='finding aid'),
        ),
        migrations.AddField(
            model_name='record',
            name='notes',
            field=models.JSONField(blank=True, default=list, verbose_name='notes'),
        ),
        migrations.AlterField(
            model_name='record',
            name='identifiers',
            field=models.JSONField(blank=True, default=list, verbose_name='local identifiers'),
        ),
        migrations.CreateModel(
            name='RecordSheet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('plan', models.JSONField()),
                ('collection', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection')),
                ('sender', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
    ]
