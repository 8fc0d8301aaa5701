from django.urls import path

from archive_site.reports import views

app_name = "reports"
urlpatterns = [
    path(f"staff/{scope}report/{rest}", view, name=name)
    for scope in ("", "collections/<slug:slug>/")
    for rest, view, name in (
        ("", views.report_page, "report"),
        ("mail/", views.mail_list, "mails"),
        ("mail/<int:pk>/", views.mail_page, "mail"),
    )
]
