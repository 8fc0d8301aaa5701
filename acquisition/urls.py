from django.urls import path

from acquisition import views

app_name = "acquisition"
urlpatterns = [
    path("staff/collections/<slug:slug>/captures/", views.capture_list, name="captures"),
    path("staff/collections/<slug:slug>/capture/", views.capture_collection, name="capture_collection"),
    path("staff/sites/<int:pk>/capture/", views.capture_site, name="capture_site"),
    path("staff/captures/<int:pk>/", views.capture_page, name="capture"),
]
