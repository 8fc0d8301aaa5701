"""The Celery app, and the schedule of its sweeps."""

from celery import Celery

import appraisal.wiring
import catalog.wiring
import notification.wiring
import preservation.wiring
import qa.wiring

app = Celery("gleanery")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.autodiscover_tasks(["acquisition.imports", "acquisition.schedule"])
app.set_default()

# Seconds between runs. A sweep finds the work whose message was lost.
SWEEPS = {
    "acquisition.schedule.tasks.run_schedule": 4,
    "acquisition.schedule.tasks.review_holds": 30,
    "collection.nominations.mail.mail_nominators": 300,
    "acquisition.tasks.index_captures": 30,
    "acquisition.tasks.take_back_captures": 30,
    "acquisition.tasks.discard_forgotten_tests": 3600,
    "acquisition.tasks.index_patches": 30,
    "acquisition.tasks.purge_deleted_captures": 3600,
    "acquisition.imports.tasks.run_imports": 60,
    "access.tasks.start_chores": 15,
    "collection.tasks.discard_old_lists": 3600,
    "collection.tasks.follow_seed_dates": 600,
    "dashboard.tasks.take_tallies": 300,
    "dashboard.tasks.mail_reports": 300,
    **appraisal.wiring.SWEEPS,
    **catalog.wiring.SWEEPS,
    **notification.wiring.SWEEPS,
    **preservation.wiring.SWEEPS,
    **qa.wiring.SWEEPS,
}
app.conf.beat_schedule = {
    task: {"task": task, "schedule": seconds, "options": {"expires": seconds}} for task, seconds in SWEEPS.items()
}
