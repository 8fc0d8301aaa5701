from django.db import migrations


class Migration(migrations.Migration):
    """The model's name changes, and its table's does not."""

    dependencies = [("qa", "0002_stopped_early")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("round", "qa_round"),
                migrations.RenameModel("Round", "ReviewRound"),
                migrations.AlterModelOptions("reviewround", {"verbose_name": "round"}),
            ]
        )
    ]
