from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from collection.views import accounts

urlpatterns = [
    path("staff/sign-in/", LoginView.as_view(template_name="collection/sign_in.html"), name="sign_in"),
    path("staff/sign-out/", LogoutView.as_view(), name="sign_out"),
    path("staff/first-administrator/<token>/", accounts.first_administrator, name="first_administrator"),
    path("staff/tokens/", accounts.tokens, name="tokens"),
    path("staff/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
]
