"""All that the replay host serves."""

from django.urls import path, re_path

from access.replay import assets, pages, raw

urlpatterns = [
    path("", pages.to_application, name="replay_home"),
    path("preview", pages.begin_preview, name="replay_preview"),
    path("web/sw.js", assets.asset, {"name": "sw.js"}, name="replay_worker"),
    path("web/static/<name>", assets.asset, name="replay_asset"),  # the worker lets only this folder through
    re_path(r"^web/(?P<digits>\d{0,14})id_/.", raw.raw, name="replay_raw"),
    re_path(r"^web/(?P<digits>\d{0,14})[a-z]{2,4}_/.", pages.to_frame, name="replay_unframed"),
    re_path(r"^web/(?P<digits>\d{1,14})/.", pages.frame, name="replay_frame"),
    re_path(r"^web/\*/.", pages.calendar, name="replay_calendar"),
    re_path(r"^web/.", pages.latest, name="replay_latest"),
]

handler400 = handler404 = pages.nothing_here
