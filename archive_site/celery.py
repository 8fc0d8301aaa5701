"""The Celery app. It finds the jobs in each `APP/tasks.py` and `APP/PACKAGE/tasks.py`."""

from pathlib import Path

from celery import Celery
from django.apps import apps

from core import jobs


def _packages() -> list[str]:
    configs = list(apps.get_app_configs())
    inner = [f"{config.name}.{path.parent.name}" for config in configs for path in Path(config.path).glob("*/tasks.py")]
    return [config.name for config in configs] + inner


app = Celery("gleanery")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(_packages)  # only a worker or the scheduler loads them, so other commands start quickly
app.set_default()
app.conf.beat_schedule = jobs.schedule
