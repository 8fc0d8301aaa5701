from django.urls import path

from webhooks import views

app_name = "webhooks"
urlpatterns = [
    path("staff/webhooks/", views.webhook_list, name="list"),
    path("staff/webhooks/<int:pk>/", views.webhook_page, name="webhook"),
    path("staff/webhooks/<int:pk>/change/", views.change_webhook, name="change"),
]
