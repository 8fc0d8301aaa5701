from django.urls import path

from collection.views import nominating, nomination, nominations, profiles, public_nominations

urlpatterns = [
    path("nominations/<slug:token>/", nomination.follow, name="follow_nomination"),
    path("staff/collections/<slug:slug>/nominate/", nominating.nominate, name="nominate"),
    path("staff/collections/<slug:slug>/nominate/live/", nominating.live_check, name="live_check"),
    path("staff/collections/<slug:slug>/nominations/", nominations.queue, name="queue"),
    path("staff/collections/<slug:slug>/nominations/merge/", nominations.merge, name="merge_nominations"),
    path("staff/collections/<slug:slug>/nominations/yours/", nominations.own, name="own_nominations"),
    path("staff/collections/<slug:slug>/settings/public-form/", public_nominations.switch, name="public_form"),
    path("staff/nominations/<int:pk>/", nomination.review, name="nomination"),
    path("staff/profile-sentence/", profiles.sentence, name="profile_sentence"),
    path("staff/sites/<int:pk>/decide/", nominations.decide_site, name="decide_site"),
]
