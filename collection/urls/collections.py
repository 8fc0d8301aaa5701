from django.urls import path

from collection.views import collections, owners

urlpatterns = [
    path("for-site-owners/", owners.for_owners, name="for_owners"),
    path("staff/new-collection/", collections.new_collection, name="new"),
    path("staff/collections/<slug:slug>/settings/", collections.collection_settings, name="settings"),
]
