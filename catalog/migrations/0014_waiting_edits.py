from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0013_showings")]

    operations = [migrations.AddField(model_name="waitingimport", name="edits", field=models.JSONField(default=dict))]
