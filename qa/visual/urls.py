from django.urls import path

from qa.visual import views

urlpatterns = [
    path("staff/captures/<int:pk>/visual/", views.panel, name="visual"),
    path("staff/captures/<int:pk>/visual/ask/", views.ask, name="ask_for_visual"),
    path("staff/captures/<int:pk>/visual/<int:page_id>/<slug:kind>", views.picture, name="visual_picture"),
]
