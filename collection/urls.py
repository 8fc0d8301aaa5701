from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from collection.views import accounts, collections, nominations, seedlists

app_name = "collection"
urlpatterns = [
    path("staff/sign-in/", LoginView.as_view(template_name="collection/sign_in.html"), name="sign_in"),
    path("staff/sign-out/", LogoutView.as_view(), name="sign_out"),
    path("staff/first-administrator/<token>/", accounts.first_administrator, name="first_administrator"),
    path("staff/tokens/", accounts.tokens, name="tokens"),
    path("staff/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("staff/new-collection/", collections.new_collection, name="new"),
    path("staff/collections/<slug:slug>/settings/", collections.collection_settings, name="settings"),
    path("staff/collections/<slug:slug>/nominate/", nominations.nominate, name="nominate"),
    path("staff/collections/<slug:slug>/nominations/", nominations.queue, name="queue"),
    path("staff/collections/<slug:slug>/import/", seedlists.import_list, name="import"),
    path("staff/sites/<int:pk>/decide/", nominations.decide_site, name="decide_site"),
]
