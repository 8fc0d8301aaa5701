from django.urls import path

from catalog.views import editor, harvesting, imports, information, patterns, publication, record, staff

urlpatterns = [
    path("collections/<slug:slug>/about/", information.about, name="about"),
    path("collections/<slug:slug>/about/<slug:name>/", information.information_page, name="information_page"),
    path("records/<int:pk>/", record.record_page, name="record"),
    path("records/<int:pk>/mods.xml", record.record_mods, name="mods"),
    path("records/<int:pk>/dc.xml", record.record_dc, name="dc"),
    path("records/<int:pk>/record.json", record.record_json, name="json"),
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
