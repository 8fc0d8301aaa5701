from django.urls import path

from qa.views import comparison, dashboard, deletions, queue, repairs, review, visual

_TAB, _CAPTURE = "staff/collections/<slug:slug>/quality/", "staff/captures/<int:pk>/review/"

app_name = "qa"
urlpatterns = [
    path(_TAB, dashboard.dashboard, name="dashboard"),
    path(_TAB + "policy/", dashboard.policy_page, name="policy"),
    path(_TAB + "queue/", queue.queue_page, name="queue"),
    path(_TAB + "next/", queue.take_next, name="next"),
    path("staff/quality/queue/", queue.queue_page, name="queue"),
    path("staff/quality/next/", queue.take_next, name="next"),
    path(_TAB + "captures/", queue.check_list, name="checks"),
    path(_TAB + "rounds/", queue.round_list, name="rounds"),
    path(_TAB + "worklist/", queue.worklist, name="worklist"),
    path(_TAB + "delete/", deletions.delete_page, name="delete"),
    path(_TAB + "deleted/", deletions.deleted_list, name="deleted"),
    path(_CAPTURE, review.review_page, name="review"),
    path(_CAPTURE + "hold/", review.hold, name="hold"),
    path(_CAPTURE + "pages/", review.page_list, name="pages"),
    path(_CAPTURE + "why/", review.why_page, name="why"),
    path(_CAPTURE + "remedy/<slug:key>/", review.apply_remedy, name="remedy"),
    path(_CAPTURE + "repair/", repairs.repair_page, name="repair"),
    path(_CAPTURE + "repair/browse/", repairs.browse, name="repair_browse"),
    path(_CAPTURE + "repair/requests/", repairs.item_list, name="repair_items"),
    path("staff/sites/<int:pk>/remembered-repairs/", repairs.remembered_list, name="remembered"),
    path("staff/accepted-findings/<int:pk>/withdraw/", review.unaccept, name="unaccept"),
    path("staff/sites/<int:pk>/compare/", comparison.compare_page, name="compare"),
    path("staff/sites/<int:pk>/compare/text/", comparison.diff_page, name="diff"),
    path("staff/captures/<int:pk>/visual/", visual.panel, name="visual"),
    path("staff/captures/<int:pk>/visual/ask/", visual.ask, name="ask_for_visual"),
    path("staff/captures/<int:pk>/visual/<int:page_id>/<slug:kind>", visual.picture, name="visual_picture"),
]
