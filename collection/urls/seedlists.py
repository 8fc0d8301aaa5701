from django.urls import path

from collection.views import seedlists

urlpatterns = [
    path("staff/collections/<slug:slug>/import/", seedlists.import_list, name="import"),
    path("staff/collections/<slug:slug>/import/<int:pk>/", seedlists.seed_list, name="seed_list"),
]
