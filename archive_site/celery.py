"""The Celery app, and the schedule of its sweeps."""

from celery import Celery

app = Celery("gleanery")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.autodiscover_tasks(["acquisition.imports", "acquisition.schedule"])
app.set_default()

# Seconds between runs. A sweep finds the work whose message was lost.
SWEEPS = {
    "acquisition.schedule.tasks.run_schedule": 4,
    "acquisition.schedule.tasks.review_holds": 30,
    "collection.nomination_mail.mail_nominators": 300,
    "acquisition.tasks.index_captures": 30,
    "acquisition.tasks.take_back_captures": 30,
    "acquisition.tasks.discard_forgotten_tests": 3600,
    "acquisition.imports.tasks.run_imports": 60,
    "catalog.tasks.refresh_records": 60,
    "catalog.tasks.review_records": 600,
    "collection.tasks.discard_old_lists": 3600,
    "collection.tasks.follow_seed_dates": 600,
}
app.conf.beat_schedule = {
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds}} for task, seconds in SWEEPS.items()
}
