"""All that the replay host serves."""

from django.urls import path, re_path
from django.views import defaults

from access.cdx.query import cdx
from access.models.links import PAGE_KEY_DIGITS
from access.replay import calendar, cite, feeds, memento, missing, old_addresses, pages, raw, repairs
from access.replay.languages import translated
from core.languages import switch

_KEYED = f"[0-9]{{{14 + PAGE_KEY_DIGITS}}}"
_DIGITS = rf"(?P<digits>{_KEYED}|[0-9]{{0,30}})"  # see access.replay.links.timestamp

urlpatterns = [
    re_path(rf"^web/{_DIGITS}(?P<modifier>id_|{raw.FOR_WORKER})/.", raw.raw, name="replay_raw"),
    path("", pages.to_application, name="replay_home"),
    path(switch.PATH, switch.switch_language, name="replay_switch_language"),
    path("cdx", cdx, name="replay_cdx"),
    path("preview", pages.begin_preview, name="replay_preview"),
    re_path(rf"^end-preview/web/{_DIGITS}/.", pages.end_preview, name="replay_end_preview"),
    re_path(r"^cite/(?P<digits>[0-9]{1,14})/.", translated(cite.cite), name="replay_cite"),
    re_path(r"^cite/(?P<ending>ris|bib|json)/(?P<digits>[0-9]{14})/.", cite.citation_file, name="replay_citation_file"),
    path("web/", translated(pages.look_up), name="replay_look_up"),
    path("web/sw.js", pages.asset, {"name": "sw.js"}, name="replay_worker"),
    path("web/static/<name>", pages.asset, name="replay_asset"),  # the worker lets only this folder through
    re_path(rf"^web/static/banner/{_DIGITS}/.", translated(pages.banner), name="replay_banner"),
    re_path(r"^web/static/repair/(?P<key>[0-9]{16})$", repairs.counter, name="replay_repair_counter"),
    re_path(rf"^web/static/feed/{_DIGITS}/(?P<number>[0-9]{{1,6}})/.", translated(feeds.feed), name="replay_feed"),
    re_path(r"^web/timemap/link/.", memento.timemap, name="replay_timemap"),
    re_path(r"^web/timemap/from/(?P<digits>[0-9]{14})/.", memento.timemap, name="replay_timemap_part"),
    re_path(rf"^web/{_DIGITS}[a-z]{{2,4}}_/.", pages.to_frame, name="replay_unframed"),
    re_path(rf"^web/(?P<digits>{_KEYED}|[0-9]{{1,30}})/.", translated(pages.frame), name="replay_frame"),
    re_path(r"^web/(?P<digits>[0-9]{4}|[0-9]{14})?\*/.", translated(calendar.calendar), name="replay_calendar"),
    re_path(r"^web/.", translated(memento.timegate), name="replay_timegate"),
    re_path(old_addresses.ROUTE, old_addresses.old_address, name="replay_old_address"),
]

handler400 = handler404 = translated(missing.nothing_here)
handler500 = translated(defaults.server_error)
