from django.urls import path

from catalog.views import public

urlpatterns = [
    path("", public.home, name="home"),
    path("search/", public.search, name="search"),
    path("collections/<slug:slug>/", public.collection_page, name="collection"),
]
