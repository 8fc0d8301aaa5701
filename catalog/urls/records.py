from django.urls import path

from catalog.views import information, record, staff

urlpatterns = [
    path("collections/<slug:slug>/about/", information.about, name="about"),
    path("collections/<slug:slug>/about/<slug:name>/", information.information_page, name="information_page"),
    path("records/<int:pk>/", record.record_page, name="record"),
    path("records/<int:pk>/mods.xml", record.record_mods, name="mods"),
    path("sites/<int:pk>/record/", record.record_of_site, name="record_of_site"),
    path("staff/collections/<slug:slug>/records/", staff.record_list, name="records"),
    path("staff/collections/<slug:slug>/publish/", staff.publish_collection, name="publish_collection"),
    path("staff/records/<int:pk>/", staff.edit_record, name="edit"),
    path("staff/records/<int:pk>/publish/", staff.publish_record, name="publish"),
]
