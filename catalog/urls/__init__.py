from django.urls import include, path

app_name = "catalog"
urlpatterns = [
    path("", include("catalog.urls.search")),
    path("", include("catalog.urls.records")),
]
