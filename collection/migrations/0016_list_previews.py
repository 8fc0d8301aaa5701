import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("collections", "0015_moves")]

    operations = [
        migrations.AddField(
            model_name="seedlist",
            name="preview",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="collections.task"
            ),
        ),
    ]
