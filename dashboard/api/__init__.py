from django.urls import path
from rest_framework.routers import SimpleRouter

from dashboard.api.audit import AuditEntries
from dashboard.api.links import UnlistedLinks
from dashboard.api.progress import ProgressView, ProgressWorkbookView, ReportMails
from dashboard.api.sharing import Sharing

router = SimpleRouter()
router.register("audit-entries", AuditEntries, "audit-entry")
router.register("unlisted-links", UnlistedLinks, "unlisted-link")
router.register("report-mails", ReportMails, "report-mail")
router.register("sites", Sharing, "sharing")

urlpatterns = [
    path(f"{scope}progress/{rest}", view.as_view(), name=prefix + name)
    for scope, prefix in (("", ""), ("collections/<slug:slug>/", "collection-"))
    for rest, view, name in (("", ProgressView, "progress"), ("xlsx/", ProgressWorkbookView, "progress-xlsx"))
]
