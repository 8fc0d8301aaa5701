from django.urls import path

from collection.views import producers, rules, samples, site_seeds, sites

urlpatterns = [
    path("staff/sites/<int:pk>/edit/", sites.edit_site, name="edit_site"),
    path("staff/sites/<int:pk>/profile/", sites.edit_profile, name="site_profile"),
    path("staff/sites/<int:pk>/password/", sites.password, name="site_password"),
    path("staff/sites/<int:pk>/deactivate/", sites.deactivate, name="deactivate_site"),
    path("staff/sites/<int:pk>/reactivate/", sites.reactivate, name="reactivate_site"),
    path("staff/sites/<int:pk>/merge/", sites.merge, name="merge_site"),
    path("staff/sites/<int:pk>/successor/", sites.successor, name="site_successor"),
    path("staff/sites/<int:pk>/new-seed/", site_seeds.new_seed, name="new_seed"),
    path("staff/seeds/<int:pk>/", site_seeds.edit_seed, name="seed"),
    path("staff/collections/<slug:slug>/producers/", producers.producer_list, name="producers"),
    path("staff/collections/<slug:slug>/producers/new/", producers.new_producer, name="new_producer"),
    path("staff/producers/<int:pk>/", producers.producer_page, name="producer"),
    path("staff/producers/<int:pk>/edit/", producers.edit_producer, name="edit_producer"),
    path("staff/producers/<int:pk>/merge/", producers.merge_producer, name="merge_producer"),
    path("staff/producers/<int:pk>/new-contact/", producers.new_contact, name="new_contact"),
    path("staff/contacts/<int:pk>/", producers.edit_contact, name="contact"),
    path("staff/former-names/<int:pk>/remove/", producers.forget_name, name="forget_name"),
    path("staff/collections/<slug:slug>/samples/", samples.sample_list, name="samples"),
    path("staff/collections/<slug:slug>/samples/new/", samples.new_sample, name="new_sample"),
    path("staff/samples/<int:pk>/", samples.sample_page, name="sample"),
    path("staff/collections/<slug:slug>/settings/rules/", rules.collection_rules, name="rules"),
    path("staff/administration/rules/", rules.archive_rules, name="archive_rules"),
]
