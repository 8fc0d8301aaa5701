from django.urls import include, path

from collection.views import collections, information, owners, producer_types, vocabularies

settings = [
    path("", collections.collection_settings, name="settings"),
    path("profile/", collections.default_profile, name="default_profile"),
    path("close/", collections.close, name="close"),
    path("reopen/", collections.reopen, name="reopen"),
    path("pages/", information.page_list, name="pages"),
    path("pages/new/", information.edit_page, name="new_page"),
    path("pages/<int:pk>/", information.edit_page, name="page"),
    path("pages/<int:pk>/delete/", information.delete_page, name="delete_page"),
    path("types/", producer_types.type_list, name="types"),
    path("types/new/", producer_types.edit_type, name="new_type"),
    path("types/<int:pk>/", producer_types.type_page, name="type"),
    path("types/<int:pk>/edit/", producer_types.edit_type, name="edit_type"),
    path("types/<int:pk>/delete/", producer_types.delete_type, name="delete_type"),
    path("types/<int:type_pk>/fields/new/", producer_types.edit_field, name="new_field"),
    path("types/<int:type_pk>/fields/<int:pk>/", producer_types.edit_field, name="field"),
    path("types/<int:type_pk>/fields/<int:pk>/delete/", producer_types.delete_field, name="delete_field"),
    path("vocabularies/", vocabularies.vocabulary_list, name="vocabularies"),
    path("vocabularies/<int:pk>/", vocabularies.vocabulary_page, name="vocabulary"),
    path("vocabularies/<int:pk>/delete/", vocabularies.delete_vocabulary, name="delete_vocabulary"),
    path("vocabularies/<int:vocabulary_pk>/terms/<int:pk>/", vocabularies.edit_term, name="term"),
]
urlpatterns = [
    path("for-site-owners/", owners.for_owners, name="for_owners"),
    path("staff/new-collection/", collections.new_collection, name="new"),
    path("staff/collections/<slug:slug>/settings/", include(settings)),
]
