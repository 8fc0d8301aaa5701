from django.urls import path

from acquisition.views import captures

urlpatterns = [
    path("staff/collections/<slug:slug>/captures/", captures.capture_list, name="captures"),
    path("staff/collections/<slug:slug>/capture/", captures.capture_collection, name="capture_collection"),
    path("staff/sites/<int:pk>/capture/", captures.capture_site, name="capture_site"),
    path("staff/captures/<int:pk>/", captures.capture_page, name="capture"),
]
