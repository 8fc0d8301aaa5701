from django.urls import path

from notification.views import inbox, mail, notices, overview, public, rounds, setup, sites

_TAB = "staff/collections/<slug:slug>/notices/"

app_name = "notification"
urlpatterns = [
    path("answer/<slug:token>/", public.owners_page, name="answer"),
    path("takedown/", public.takedown_form, name="takedown_form"),
    path(_TAB, overview.site_list, name="dashboard"),
    path(_TAB + "sites/", overview.site_list, name="sites"),
    path(_TAB + "worklist/", overview.worklist, name="worklist"),
    path(_TAB + "rounds/", rounds.round_list, name="rounds"),
    path(_TAB + "rounds/new/", rounds.new_round, name="new_round"),
    path(_TAB + "messages/", notices.notice_list, name="notices"),
    path(_TAB + "inbox/", inbox.inbox_list, name="inbox"),
    path(_TAB + "inbox/<int:pk>/", inbox.incoming_page, name="incoming"),
    path(_TAB + "letters/<slug:kind>/", setup.letter_page, name="letter"),
    path(_TAB + "letters/", setup.letter_list, name="letters"),
    path(_TAB + "blanket-permissions/", setup.blanket_list, name="blankets"),
    path(_TAB + "settings/", setup.settings_page, name="settings"),
    path("staff/inbox/", inbox.inbox_list, name="inbox"),
    path("staff/mail/", mail.mail_page, name="mail"),
    path("staff/rounds/<int:pk>/", rounds.round_page, name="round"),
    path("staff/notices/<int:pk>/", notices.notice_page, name="notice"),
    path("staff/sites/<int:pk>/notices/", sites.site_page, name="site"),
    path("staff/sites/<int:pk>/robots-letter/", sites.robots_letter, name="robots_letter"),
]
