import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('acquisition', '0002_initial'),
        ('catalog', '0001_initial'),
        ('collections', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name='layout',
            name='collection',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection'),
        ),
        migrations.AddField(
            model_name='layout',
            name='producer_type',
            field=models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.producertype'),
        ),
        migrations.AddField(
            model_name='record',
            name='site',
            field=models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name='record', to='collections.site'),
        ),
        migrations.AddField(
            model_name='record',
            name='source',
            field=models.ForeignKey(editable=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='acquisition.capture'),
        ),
        migrations.AddField(
            model_name='importedrecord',
            name='record',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='imports', to='catalog.record'),
        ),
        migrations.AddField(
            model_name='heading',
            name='record',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='catalog.record'),
        ),
        migrations.AddField(
            model_name='revision',
            name='actor',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='revision',
            name='record',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='revisions', to='catalog.record'),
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
        migrations.AddField(
            model_name='text',
            name='collection',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.collection'),
        ),
        migrations.AddField(
            model_name='text',
            name='site',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='collections.site'),
        ),
        migrations.AddField(
            model_name='copy',
            name='text',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='copies', to='catalog.text'),
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(fields=['sort_name', 'id', 'site'], name='catalog_rec_sort_na_3e38d9_idx'),
        ),
        migrations.AddIndex(
            model_name='record',
            index=models.Index(fields=['first_captured', 'site'], name='catalog_rec_first_c_e25aa0_idx'),
        ),
        migrations.AddIndex(
            model_name='heading',
            index=models.Index(fields=['kind', 'text', 'record'], name='catalog_hea_kind_adbd94_idx'),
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
