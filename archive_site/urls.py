"""The application host's addresses. The replay host's are in access/replay/urls.py."""

from django.urls import include, path

from archive_site import branding, health, metrics
from core.languages import switch
from dashboard.views import api_docs, archive_now, audit, coverage, exports, home, nominating, sharing, sites, twins

handler400 = "archive_site.api.errors.bad_request"
handler404 = "archive_site.api.errors.page_not_found"
handler500 = "archive_site.api.errors.server_error"

urlpatterns = [
    path("staff/", home.staff_home, name="staff_home"),
    path("staff/collections/<slug:slug>/", home.overview, name="collection_overview"),
    path("staff/collections/<slug:slug>/sites/", sites.site_list, name="site_list"),
    path("staff/collections/<slug:slug>/coverage/", coverage.coverage_page, name="coverage"),
    path("staff/collections/<slug:slug>/nominate/notes/", nominating.url_notes, name="url_notes"),
    path("staff/collections/<slug:slug>/exports/", exports.export_list, name="exports"),
    path("staff/collections/<slug:slug>/exports/<slug:name>/", exports.export, name="export"),
    path("staff/archive-now/", archive_now.archive_now, name="archive_now"),
    path("staff/links/", archive_now.link_list, name="unlisted_links"),
    path("staff/links/<int:pk>/", archive_now.link_page, name="unlisted_link"),
    path("staff/links/<int:pk>/change/", archive_now.change_link, name="change_link"),
    path("staff/links/<int:pk>/publish/", archive_now.publish_link, name="publish_link"),
    path("staff/links/<int:pk>/revoke/", archive_now.revoke_link, name="revoke_link"),
    path("shared/<slug:key>/", archive_now.shared, name="shared"),
    path("staff/audit/", audit.audit_log, name="audit_log"),
    path("staff/sites/", sites.site_list, name="site_list"),
    path("staff/sites/<int:pk>/", sites.site_page, name="site"),
    path("staff/sites/<int:pk>/collections/", sharing.site_collections, name="site_collections"),
    path("staff/twins/", twins.twin_list, name="twins"),
    path("collections/<slug:slug>/nominate/", nominating.public_form, name="nominate_publicly"),
    path("health", health.health, name="health"),
    path("metrics", metrics.metrics, name="metrics"),
    path(switch.PATH, switch.switch_language, name="switch_language"),
    path("logo", branding.logo, name="logo"),
    path("api/", api_docs.contents, name="api_reference"),
    path("api/reference/<slug:slug>/", api_docs.subject, name="api_subject"),
    path("api/v1/", include("archive_site.api.urls")),
    path("", include("dashboard.urls")),
    path("", include("collection.urls")),
    path("", include("acquisition.urls")),
    path("", include("access.urls")),
    path("", include("notification.urls")),
    path("", include("qa.urls")),
    path("", include("catalog.urls")),
    path("", include("appraisal.urls")),
    path("", include("research.urls")),
    path("", include("preservation.urls")),
    path("", include("webhooks.urls")),
]
