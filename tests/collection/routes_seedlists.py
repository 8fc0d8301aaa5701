from django.core.files.uploadedfile import SimpleUploadedFile

from collection.seedlists.background import queue_import
from collection.seedlists.options import Options
from collection.seedlists.uploads import hold
from tests.support.routes import CURATORS, DECIDERS, NOMINATORS, Route, slug

LIST = b"URL\nlisted.example\n"


def upload(**more):
    return lambda world: {"file": SimpleUploadedFile("list.csv", LIST), **more}


def nominators_list(world):
    return [world.slug, hold(world.collection, LIST, "list.csv", world.cast.user("nominator")).pk]


def rules(world):
    return {"file": SimpleUploadedFile("rules.csv", b"Rule,Value\nBlock host,ads.example\n")}


def import_task(world):
    task = queue_import(world.collection, LIST, "list.csv", world.cast.user("curator"), Options(), "", 1)
    return [task.pk]


ROUTES = [
    Route("collection:task", DECIDERS, import_task),
    Route("collection:task", DECIDERS, import_task, "post"),
    Route("collection:import_rules", CURATORS, slug),
    Route("api:scoperule-import", CURATORS, slug, "post", rules),
    Route("collection:import", NOMINATORS, slug),
    Route("collection:seed_list", {"nominator"}, nominators_list),
    Route("api:seedlist-import", NOMINATORS | {"partner"}, slug, "post", upload()),
    Route("api:seedlist-import", DECIDERS, slug, "post", upload(approve=True)),
    Route("api:seedlist-import", DECIDERS, slug, "post", upload(update_existing=True)),
    Route("api:seedlist-import", CURATORS, slug, "post", upload(add_terms=True)),
]
