from django.urls import include, path

app_name = "acquisition"
urlpatterns = [
    path("", include("acquisition.urls.captures")),
    path("", include("acquisition.urls.schedule")),
    path("", include("acquisition.urls.imports")),
]
