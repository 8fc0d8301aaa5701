from django.urls import path

from acquisition.views import imports

urlpatterns = [
    path("staff/collections/<slug:slug>/imported-files/", imports.imports, name="warc_imports"),
    path("staff/imported-files/<int:pk>/", imports.import_page, name="warc_import"),
]
