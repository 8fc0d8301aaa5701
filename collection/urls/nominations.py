from django.urls import path

from collection.views import nominations, profiles

urlpatterns = [
    path("staff/profile-sentence/", profiles.sentence, name="profile_sentence"),
    path("staff/collections/<slug:slug>/nominate/", nominations.nominate, name="nominate"),
    path("staff/collections/<slug:slug>/nominations/", nominations.queue, name="queue"),
    path("staff/sites/<int:pk>/decide/", nominations.decide_site, name="decide_site"),
]
