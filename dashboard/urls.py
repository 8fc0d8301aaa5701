from django.urls import path

from dashboard.views import reports

app_name = "reports"
urlpatterns = [
    path(f"staff/{scope}report/{rest}", view, name=name)
    for scope in ("", "collections/<slug:slug>/")
    for rest, view, name in (
        ("", reports.report_page, "report"),
        ("mail/", reports.mail_list, "mails"),
        ("mail/<int:pk>/", reports.mail_page, "mail"),
    )
]
