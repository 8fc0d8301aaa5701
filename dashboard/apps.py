from django.apps import AppConfig
from django.core.signals import request_started

from dashboard.own_texts import start_recording


class DashboardConfig(AppConfig):
    name = "dashboard"
    label = "archive_site"  # as its tables and migrations are named

    def ready(self) -> None:
        request_started.connect(start_recording)
