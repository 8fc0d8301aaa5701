from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('archive_site', '0001_initial'),
    ]

    operations = [
        migrations.AlterField(
            model_name='reportmessage',
            name='state',
            field=models.CharField(choices=[('waiting', 'Waiting'), ('sending', 'Delivery status unknown'), ('sent', 'Sent'), ('filed', 'In the outbox folder, not sent'), ('failed', 'Not delivered')], db_index=True, default='waiting', max_length=10),
        ),
    ]
