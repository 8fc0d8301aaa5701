from collection.models import Contact, FormerName, ListedRule, Producer, Sample, Site
from collection.sites.samples import Design, draw_sample
from collection.sites.seeds import add_seed
from tests.support import make
from tests.support.routes import ADMINISTRATORS, CURATORS, DECIDERS, NOMINATORS, SIGNED_IN, STAFF, Route, site, slug


def producer(world):
    return [world.site.producer_id]


def unfound(world):
    return [Producer.objects.create(collection=world.collection, name="Nemo").pk]


def seed(world):
    return [add_seed(world.site, "second.example", None).pk]


def contact(world):
    return [Contact.objects.create(producer=world.site.producer, address="penny@site.example").pk]


def former_name(world):
    return [FormerName.objects.create(producer=world.site.producer, name="Old", until="2020-01-01").pk]


def sample(world):
    return [draw_sample(world.site.collection, Design("All", Sample.Method.RANDOM, 1), None).pk]


def rule(world):
    return [ListedRule.objects.create(collection=world.collection, action="exclude", kind="host", value="a.example").pk]


def archive_rule(world):
    return [ListedRule.objects.create(action="exclude", kind="host", value="a.example").pk]


def into(world):
    other = Site.objects.filter(url="http://kept.example/").first()
    return {"into": (other or make.approved_site(world.collection, "http://kept.example/")).pk}


def into_twin(world):
    return {"into": Producer.objects.get_or_create(collection=world.collection, name="Twin")[0].pk}


def design(world):
    return {"collection": world.site.collection.slug, "name": "One", "method": "random", "size": 1}


def rules(of):
    return lambda w: {"collection": of(w), "action": "exclude", "kind": "host", "values": ["a.example"]}


def given(**values):
    return lambda world: values


ROUTES = [
    Route("site_list", DECIDERS, slug, "post", lambda w: {"action": "apply", "id": w.site.pk, "priority": "high"}),
    Route("coverage", STAFF, slug),
    Route("collection:edit_site", DECIDERS, site),
    Route("collection:site_profile", DECIDERS, site),
    Route("collection:site_password", DECIDERS, site),
    Route("collection:deactivate_site", DECIDERS, site),
    Route("collection:reactivate_site", DECIDERS, site, "post"),
    Route("collection:merge_site", DECIDERS, site),
    Route("collection:site_successor", DECIDERS, site),
    Route("collection:new_seed", DECIDERS, site),
    Route("collection:seed", DECIDERS, seed),
    Route("collection:producers", STAFF, slug),
    Route("collection:producers", DECIDERS, slug, "post"),
    Route("collection:new_producer", DECIDERS, slug),
    Route("collection:producer", STAFF, producer),
    Route("collection:producer", NOMINATORS, producer, "post", given(url="found.example")),
    Route("collection:edit_producer", DECIDERS, producer),
    Route("collection:merge_producer", DECIDERS, producer),
    Route("collection:new_contact", DECIDERS, producer),
    Route("collection:contact", DECIDERS, contact),
    Route("collection:forget_name", DECIDERS, former_name, "post"),
    Route("collection:samples", STAFF, slug),
    Route("collection:new_sample", DECIDERS, slug),
    Route("collection:sample", STAFF, sample),
    Route("collection:sample", DECIDERS, sample, "post", given(action="approve")),
    Route("collection:rules", CURATORS, slug),
    Route("collection:archive_rules", ADMINISTRATORS),
    Route("api:coverage", STAFF, slug),
    Route("api:site-detail", DECIDERS, site, "patch", given(tags=["a"])),
    Route("api:site-deactivate", DECIDERS, site, "post"),
    Route("api:site-reactivate", DECIDERS, site, "post"),
    Route("api:site-merge", DECIDERS, site, "post", into),
    Route("api:site-seeds", DECIDERS, site, "post", given(url="second.example")),
    Route("api:site-password", DECIDERS, site, "put", given(username="u", password="p")),
    Route("api:site-timeline", STAFF, site),
    Route("api:seed-list", SIGNED_IN),
    Route("api:seed-detail", STAFF, seed),
    Route("api:seed-detail", DECIDERS, seed, "patch", given(main=True)),
    Route("api:seed-detail", DECIDERS, seed, "delete"),
    Route("api:producer-list", SIGNED_IN),
    Route("api:producer-list", DECIDERS, method="post", data=lambda w: {"collection": w.slug, "name": "Nemo"}),
    Route("api:producer-detail", STAFF, producer),
    Route("api:producer-detail", DECIDERS, producer, "patch", given(name="New")),
    Route("api:producer-detail", DECIDERS, unfound, "delete"),
    Route("api:producer-merge", DECIDERS, unfound, "post", into_twin),
    Route("api:producer-contacts", DECIDERS, producer, "post", given(address="penny@site.example")),
    Route("api:contact-list", SIGNED_IN),
    Route("api:contact-detail", DECIDERS, contact),
    Route("api:sample-list", SIGNED_IN),
    Route("api:sample-list", DECIDERS, method="post", data=design),
    Route("api:sample-detail", STAFF, sample),
    Route("api:sample-frame", STAFF, sample),
    Route("api:sample-decide", DECIDERS, sample, "post"),
    Route("api:rule-list", SIGNED_IN),
    Route("api:rule-list", CURATORS, method="post", data=rules(lambda w: w.slug)),
    Route("api:rule-list", ADMINISTRATORS, method="post", data=rules(lambda w: "")),
    Route("api:rule-detail", STAFF, rule),
    Route("api:rule-detail", CURATORS, rule, "delete"),
    Route("api:rule-detail", ADMINISTRATORS, archive_rule, "delete"),
]
