import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("acquisition", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="BorrowedPayload",
            fields=[
                (
                    "resource",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="borrowed",
                        serialize=False,
                        to="acquisition.resource",
                    ),
                ),
                ("offset", models.PositiveBigIntegerField()),
                ("length", models.PositiveBigIntegerField()),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="lent", to="acquisition.warcfile"
                    ),
                ),
            ],
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("span", "acquisition_span"),
                migrations.RenameModel("Span", "RecordSpan"),
            ]
        ),
        migrations.AddField(
            model_name='warcimport',
            name='holds_captures',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='warcimport',
            name='open_captures',
            field=models.ManyToManyField(related_name='opening_imports', to='acquisition.capture'),
        ),
    ]
