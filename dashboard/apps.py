from django.apps import AppConfig


class DashboardConfig(AppConfig):
    name = "dashboard"
    label = "archive_site"  # as its tables and migrations are named
