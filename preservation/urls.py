from django.urls import path

from preservation.views import erasures, packages, stores, structure
from preservation.wasapi.views import WebData, WebDataFile

_PACKAGES = "staff/collections/<slug:slug>/exports/packages"

app_name = "preservation"
urlpatterns = [
    path("staff/storage/", stores.storage, name="storage"),
    path("staff/storage/files/", stores.copies, name="copies"),
    path("staff/storage/history/", stores.events, name="events"),
    path("staff/storage/<int:pk>/forget/", stores.forget, name="forget_store"),
    path("staff/erasures/", erasures.erasure_list, name="erasures"),
    path("staff/erasures/new/", erasures.new_erasure, name="new_erasure"),
    path("staff/erasures/<int:pk>/", erasures.erasure_page, name="erasure"),
    path(f"{_PACKAGES}/new/", packages.new_package, name="new_package"),
    path(f"{_PACKAGES}/<int:pk>/", packages.package_page, name="package"),
    path(f"{_PACKAGES}/<int:pk>/download/", packages.download, name="download_package"),
    path(f"{_PACKAGES}/<int:pk>/change/", packages.change, name="change_package"),
    path("staff/captures/<int:pk>/mets/", structure.mets, name="capture_mets"),
    path("staff/captures/<int:pk>/structure/", structure.structure, name="structure"),
    path("staff/captures/<int:pk>/structure/<int:resource>/", structure.structure_page, name="structure_page"),
    path("wasapi/v1/webdata", WebData.as_view(), name="wasapi"),
    path("wasapi/v1/webdata/<int:pk>/<str:name>", WebDataFile.as_view(), name="wasapi_file"),
]
