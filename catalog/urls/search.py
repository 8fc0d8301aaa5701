from django.urls import path

from catalog.views import fulltext, layouts, public

_LAYOUTS = "staff/collections/<slug:slug>/records/search/"

urlpatterns = [
    path("", public.home, name="home"),
    path("search/", fulltext.search, name="search"),
    path("collections/", public.all_sites, name="sites"),
    path("collections/<slug:slug>/", public.collection_page, name="collection"),
    path(_LAYOUTS, layouts.layouts, name="layouts"),
    path(_LAYOUTS + "first/", layouts.first_layout, name="first_layout"),
    path(_LAYOUTS + "<int:pk>/", layouts.type_layout, name="type_layout"),
    path("staff/search/", layouts.shared_layout, name="shared_layout"),
]
