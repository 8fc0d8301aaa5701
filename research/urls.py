from django.urls import path

from research.views import changes, datasets

app_name = "research"
urlpatterns = [
    path("collections/<slug:slug>/changes/", changes.collection_changes, name="collection_changes"),
    path("collections/<slug:slug>/changes/feed.xml", changes.collection_feed, name="collection_feed"),
    path("sites/<int:pk>/changes/", changes.site_changes, name="site_changes"),
    path("sites/<int:pk>/changes/feed.xml", changes.site_feed, name="site_feed"),
    path("sites/<int:pk>/changes/phrase/", changes.phrase_page, name="phrase"),
    path("changes/history/", changes.page_history, name="page_history"),
    path("changes/comparison/", changes.comparison_page, name="comparison"),
    path("collections/<slug:slug>/datasets/", datasets.datasets, name="datasets"),
    path("datasets/", datasets.datasets, name="all_datasets"),
    path("datasets/<slug:key>/", datasets.dataset_page, name="dataset"),
    path("datasets/<slug:key>/download/", datasets.download, name="download_dataset"),
    path("staff/collections/<slug:slug>/settings/datasets/", datasets.settings_page, name="dataset_settings"),
]
