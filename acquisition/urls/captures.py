from django.urls import path

from acquisition.views import captures, control, trials

urlpatterns = [
    path("staff/monitor/", control.monitor, name="monitor"),
    path("staff/collections/<slug:slug>/captures/", captures.capture_list, name="captures"),
    path("staff/collections/<slug:slug>/capture/", captures.capture_collection, name="capture_collection"),
    path("staff/sites/<int:pk>/capture/", captures.capture_site, name="capture_site"),
    path("staff/sites/<int:pk>/test/", trials.start_test, name="start_test"),
    path("staff/sites/<int:pk>/scope/", trials.scope_page, name="scope"),
    path("staff/captures/<int:pk>/", captures.capture_page, name="capture"),
    path("staff/captures/<int:pk>/log/", captures.log_page, name="capture_log"),
    path("staff/captures/<int:pk>/crawl.log", captures.log_file, name="capture_log_file"),
    path("staff/captures/<int:pk>/order/", control.order_capture, name="order_capture"),
    path("staff/captures/<int:pk>/exclude/", control.exclude, name="exclude"),
    path("staff/captures/<int:pk>/adopt/", control.adopt_trap, name="adopt_trap"),
    path("staff/captures/<int:pk>/decide/", trials.decide_on_test, name="decide_on_test"),
]
