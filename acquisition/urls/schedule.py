from django.urls import path

from acquisition.views import agents
from acquisition.views.schedule import alerts, buckets, crawls, requests, windows

_HERE = "staff/collections/<slug:slug>/schedule/"

urlpatterns = [
    path(_HERE, buckets.schedule, name="schedule"),
    path(_HERE + "buckets/new/", buckets.new_bucket, name="new_bucket"),
    path("staff/buckets/<int:pk>/", buckets.edit_bucket, name="edit_bucket"),
    path("staff/buckets/<int:pk>/run/", buckets.run_bucket, name="run_bucket"),
    path(_HERE + "requests/", requests.request_list, name="requests"),
    path(_HERE + "requests/new/", requests.choose_sites, name="new_requests"),
    path("staff/sites/<int:pk>/schedule/", requests.schedule_site, name="schedule_site"),
    path("staff/crawl-requests/<int:pk>/stop/", requests.stop_request, name="stop_request"),
    path(_HERE + "calendar/", crawls.calendar, name="calendar"),
    path(_HERE + "crawls/", crawls.crawl_list, name="crawls"),
    path("staff/crawls/<int:pk>/", crawls.crawl_page, name="crawl"),
    path(_HERE + "windows/", windows.window_list, name="windows"),
    path(_HERE + "windows/new/", windows.new_window, name="new_window"),
    path("staff/event-windows/<int:pk>/", windows.window_page, name="window"),
    path("staff/event-windows/<int:pk>/edit/", windows.edit_window, name="edit_window"),
    path(_HERE + "agents/", agents.agents, name="agents"),
    path("staff/buckets/<int:pk>/take-back/", agents.take_back, name="take_back"),
    path("staff/buckets/<int:pk>/capture-overdue/", agents.capture_overdue, name="capture_overdue"),
    path("staff/crawls/<int:pk>/capture-missing/", agents.capture_missing, name="capture_missing"),
    path(_HERE + "alerts/", alerts.alert_list, name="alerts"),
    path(_HERE + "alerts/recipients/", alerts.recipients, name="alert_recipients"),
]
