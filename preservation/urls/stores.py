from django.urls import path

from preservation.views import erasures, stores

urlpatterns = [
    path("staff/storage/", stores.storage, name="storage"),
    path("staff/storage/files/", stores.copies, name="copies"),
    path("staff/storage/history/", stores.events, name="events"),
    path("staff/storage/<int:pk>/forget/", stores.forget, name="forget_store"),
    path("staff/erasures/", erasures.erasure_list, name="erasures"),
    path("staff/erasures/new/", erasures.new_erasure, name="new_erasure"),
    path("staff/erasures/<int:pk>/", erasures.erasure_page, name="erasure"),
]
