from django.urls import path

from acquisition.views import agents, captures, control, imports, pulls, steps
from acquisition.views.schedule import alerts, buckets, crawls, requests, windows

_SCHEDULE = "staff/collections/<slug:slug>/schedule/"

app_name = "acquisition"
urlpatterns = [
    path("staff/monitor/", control.monitor, name="monitor"),
    path("staff/collections/<slug:slug>/captures/", captures.capture_list, name="captures"),
    path("staff/collections/<slug:slug>/capture/", captures.capture_collection, name="capture_collection"),
    path("staff/sites/<int:pk>/capture/", captures.capture_site, name="capture_site"),
    path("staff/sites/<int:pk>/steps/", steps.edit_steps, name="site_steps"),
    path("staff/sites/<int:pk>/test/", control.start_test, name="start_test"),
    path("staff/sites/<int:pk>/scope/", control.scope_page, name="scope"),
    path("staff/captures/<int:pk>/", captures.capture_page, name="capture"),
    path("staff/captures/<int:pk>/log/", captures.log_page, name="capture_log"),
    path("staff/captures/<int:pk>/crawl.log", captures.log_file, name="capture_log_file"),
    path("staff/captures/<int:pk>/order/", control.order_capture, name="order_capture"),
    path("staff/captures/<int:pk>/exclude/", control.exclude, name="exclude"),
    path("staff/captures/<int:pk>/adopt/", control.adopt_trap, name="adopt_trap"),
    path("staff/captures/<int:pk>/decide/", control.decide_on_test, name="decide_on_test"),
    path(_SCHEDULE, buckets.schedule, name="schedule"),
    path(_SCHEDULE + "buckets/new/", buckets.new_bucket, name="new_bucket"),
    path("staff/buckets/<int:pk>/", buckets.edit_bucket, name="edit_bucket"),
    path("staff/buckets/<int:pk>/run/", buckets.run_bucket, name="run_bucket"),
    path(_SCHEDULE + "requests/", requests.request_list, name="requests"),
    path(_SCHEDULE + "requests/new/", requests.choose_sites, name="new_requests"),
    path("staff/sites/<int:pk>/schedule/", requests.schedule_site, name="schedule_site"),
    path("staff/crawl-requests/<int:pk>/stop/", requests.stop_request, name="stop_request"),
    path(_SCHEDULE + "calendar/", crawls.calendar, name="calendar"),
    path(_SCHEDULE + "crawls/", crawls.calendar, name="crawls"),
    path("staff/crawls/<int:pk>/", crawls.crawl_page, name="crawl"),
    path(_SCHEDULE + "windows/", windows.window_list, name="windows"),
    path(_SCHEDULE + "windows/new/", windows.new_window, name="new_window"),
    path("staff/event-windows/<int:pk>/", windows.window_page, name="window"),
    path("staff/event-windows/<int:pk>/edit/", windows.edit_window, name="edit_window"),
    path(_SCHEDULE + "agents/", agents.agents, name="agents"),
    path("staff/buckets/<int:pk>/take-back/", agents.take_back, name="take_back"),
    path("staff/buckets/<int:pk>/capture-overdue/", agents.capture_overdue, name="capture_overdue"),
    path("staff/crawls/<int:pk>/capture-missing/", agents.capture_missing, name="capture_missing"),
    path(_SCHEDULE + "alerts/", alerts.alert_list, name="alerts"),
    path(_SCHEDULE + "alerts/recipients/", alerts.recipients, name="alert_recipients"),
    path("staff/collections/<slug:slug>/imported-files/", imports.imports, name="warc_imports"),
    path("staff/imported-files/<int:pk>/", imports.import_page, name="warc_import"),
    path("staff/collections/<slug:slug>/pulls/", pulls.pull_list, name="pulls"),
    path("staff/pulls/<int:pk>/", pulls.pull_page, name="pull"),
    path("staff/pulls/<int:pk>/stop/", pulls.stop_pull, name="stop_pull"),
]
