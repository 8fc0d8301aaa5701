from django.contrib.auth.views import LogoutView
from django.urls import path

from collection.views import accounts, passwords, people, roles, tokens

urlpatterns = [
    path("staff/sign-in/", passwords.SignIn.as_view(), name="sign_in"),
    path("staff/sign-out/", LogoutView.as_view(), name="sign_out"),
    path("staff/forgotten-password/", passwords.forgotten_password, name="forgotten_password"),
    path("staff/new-password/<uidb64>/<token>/", passwords.NewPassword.as_view(), name="new_password"),
    path("staff/first-administrator/<token>/", accounts.first_administrator, name="first_administrator"),
    path("staff/invitation/<secret>/", accounts.accept_invitation, name="accept_invitation"),
    path("staff/account/", accounts.account, name="account"),
    path("staff/account/password/", passwords.ChangePassword.as_view(), name="change_password"),
    path("staff/tokens/", tokens.own_tokens, name="tokens"),
    path("staff/tokens/all/", tokens.all_tokens, name="all_tokens"),
    path("staff/tokens/<int:pk>/revoke/", tokens.revoke_token, name="revoke_token"),
    path("staff/people/", people.people_list, name="people"),
    path("staff/people/<int:pk>/", people.person_page, name="person"),
    path("staff/people/invite/", people.invite, name="invite"),
    path("staff/people/invitations/<int:pk>/renew/", people.renew_invitation, name="renew_invitation"),
    path("staff/people/invitations/<int:pk>/withdraw/", people.withdraw_invitation, name="withdraw_invitation"),
    path("staff/collections/<slug:slug>/settings/people/", roles.members, name="members"),
    path("staff/collections/<slug:slug>/settings/people/<int:pk>/", roles.member_roles, name="member_roles"),
]
