from django.urls import include, path

app_name = "collection"
urlpatterns = [
    path("", include("collection.urls.accounts")),
    path("", include("collection.urls.collections")),
    path("", include("collection.urls.nominations")),
    path("", include("collection.urls.seedlists")),
    path("", include("collection.urls.sites")),
]
