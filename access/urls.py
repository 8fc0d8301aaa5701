"""Routes on the application host. The replay host's are in access.replay.urls."""

from django.urls import path, re_path

from access.replay import old_addresses
from access.views import look_up, previews, problems, readiness, sites, takedowns
from access.views.thumbnails import staff_thumbnail, thumbnail

_TAB = "staff/collections/<slug:slug>/access/"

app_name = "access"
urlpatterns = [
    path("report-a-problem/", problems.report, name="report"),
    path("thumbnails/<int:pk>.webp", thumbnail, name="thumbnail"),
    path("staff/thumbnails/<int:pk>.webp", staff_thumbnail, name="staff_thumbnail"),
    path("staff/look-up/", look_up.look_up, name="look_up"),
    path(_TAB, readiness.readiness, name="readiness"),
    path(_TAB + "launch/", readiness.launch, name="launch"),
    path(_TAB + "policy/", readiness.policy, name="policy"),
    path(_TAB + "preview/", previews.begin_rehearsal, name="begin_rehearsal"),
    path(_TAB + "preview/end/", previews.end_rehearsal, name="end_rehearsal"),
    path(_TAB + "takedowns/", takedowns.takedown_list, name="takedowns"),
    path(_TAB + "takedowns/new/", takedowns.new_takedown, name="new_takedown"),
    path(_TAB + "problems/", problems.problem_list, name="problems"),
    path(_TAB + "missed/", problems.miss_list, name="misses"),
    path("staff/problems/<int:pk>/", problems.problem_page, name="problem"),
    path("staff/sites/<int:pk>/access/", sites.site_access, name="site"),
    path("staff/captures/<int:pk>/replay/", previews.preview, name="preview"),
    path("staff/captures/<int:pk>/missed/", problems.capture_misses, name="capture_misses"),
    path("staff/captures/<int:pk>/withhold/", sites.withhold, name="withhold"),
    path("staff/captures/<int:pk>/open/", sites.open_capture, name="open_capture"),
    path("staff/collections/<slug:slug>/release-imported/", sites.release_imported, name="release_imported"),
    re_path(old_addresses.ROUTE, old_addresses.old_address, name="old_address"),
]
