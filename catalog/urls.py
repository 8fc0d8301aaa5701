from django.urls import path

from catalog.views import editor, fulltext, harvesting, imports, layouts, patterns, public, publication, record, staff

_LAYOUTS = "staff/collections/<slug:slug>/records/search/"

app_name = "catalog"
urlpatterns = [
    path("", public.home, name="home"),
    path("search/", fulltext.search, name="search"),
    path("collections/", public.all_sites, name="sites"),
    path("collections/<slug:slug>/", public.collection_page, name="collection"),
    path(_LAYOUTS, layouts.layouts, name="layouts"),
    path(_LAYOUTS + "first/", layouts.first_layout, name="first_layout"),
    path(_LAYOUTS + "<int:pk>/", layouts.type_layout, name="type_layout"),
    path("staff/search/", layouts.shared_layout, name="shared_layout"),
    path("collections/<slug:slug>/about/", public.about, name="about"),
    path("collections/<slug:slug>/about/<slug:name>/", public.information_page, name="information_page"),
    path("records/<int:pk>/", record.record_page, name="record"),
    path("records/<int:pk>/mods.xml", record.record_mods, name="mods"),
    path("records/<int:pk>/dc.xml", record.record_dc, name="dc"),
    path("records/<int:pk>/record.json", record.record_json, name="json"),
    path("records/<int:pk>/citation.<slug:ending>", record.record_citation, name="citation"),
    path("sites/<int:pk>/record/", record.record_of_site, name="record_of_site"),
    path("oai", harvesting.oai, name="oai"),
    path("robots.txt", harvesting.robots, name="robots"),
    path("sitemap.xml", harvesting.sitemap, name="sitemap"),
    path("sitemap-<int:part>.xml", harvesting.sitemap, name="sitemap_part"),
    path("feed.xml", harvesting.feed, name="feed"),
    path("collections/<slug:slug>/feed.xml", harvesting.feed, name="collection_feed"),
    path("staff/collections/<slug:slug>/records/", staff.record_list, name="records"),
    path("staff/collections/<slug:slug>/records/patterns/", patterns.pattern_list, name="patterns"),
    path("staff/collections/<slug:slug>/records/patterns/<slug:kind>/", patterns.edit_patterns, name="edit_patterns"),
    path("staff/collections/<slug:slug>/records/import/", imports.import_mods, name="import_mods"),
    path("staff/collections/<slug:slug>/publish/", publication.publish_collection, name="publish_collection"),
    path("staff/records/<int:pk>/", editor.edit_record, name="edit"),
    path("staff/records/<int:pk>/publish/", publication.publish_record, name="publish"),
    path("staff/records/<int:pk>/withdraw/", editor.withdraw_record, name="withdraw"),
    path("staff/records/<int:pk>/imports/", imports.record_imports, name="imports"),
    path("staff/records/<int:pk>/history/", editor.record_history, name="history"),
    path("staff/records/<int:pk>/history/<int:revision>/undo/", editor.undo_revision, name="undo"),
]
