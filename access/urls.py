"""On the application host. The replay host's are in replay_urls.py."""

from django.urls import path

from access import views

app_name = "access"
urlpatterns = [path("staff/captures/<int:pk>/replay/", views.preview, name="preview")]
