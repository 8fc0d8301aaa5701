from preservation.urls import packages, stores

app_name = "preservation"
urlpatterns = [*stores.urlpatterns, *packages.urlpatterns]
