from django.urls import include, path

from appraisal.views import explorations, holdings, samples, sign_in_trials, sources, suggestions

app_name = "appraisal"
_in_collection = [
    path("", suggestions.suggestion_list, name="suggestions"),
    path("update/", suggestions.update, name="update"),
    path("links/", suggestions.link_list, name="links"),
    path("sources/", sources.source_list, name="sources"),
    path("sources/watch/", sources.new_feed, name="new_feed"),
    path("sources/upload/", sources.upload, name="upload"),
    path("sources/<int:pk>/", sources.source_page, name="source"),
    path("exploring/", explorations.exploration_list, name="explorations"),
    path("exploring/<int:pk>/", explorations.exploration_page, name="exploration"),
    path("change/", holdings.change_list, name="changes"),
    path("risk/", holdings.risk_list, name="risks"),
    path("live-web/", holdings.live_list, name="live"),
    path("reappraisal/", holdings.reappraisal_list, name="reappraisal"),
    path("samples/", samples.sample_list, name="samples"),
    path("samples/<int:pk>/", samples.sample_page, name="sample"),
]
urlpatterns = [
    path("staff/collections/<slug:slug>/appraisal/", include(_in_collection)),
    path("staff/sites/<int:pk>/archivability/", holdings.examination_page, name="examination"),
    path("staff/sites/<int:pk>/sign-in/", sign_in_trials.trial_page, name="sign_in_trial"),
    path("staff/sites/<int:pk>/sign-in/picture.jpg", sign_in_trials.trial_picture, name="sign_in_picture"),
    path("staff/sites/<int:pk>/appraisal/", holdings.act_on_site, name="site"),
]
