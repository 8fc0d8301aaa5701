from access.policy.launches import launch
from collection.models import Term
from tests.support.routes import ADMINISTRATORS, ANYONE, CURATORS, MEMBERS, SIGNED_IN, STAFF, Route, slug


def kind(world):
    return world.collection.producer_types.get(slug="candidate")


def vocabulary(world):
    return world.collection.vocabularies.get(name="Parties")


def term(world, label="Reform"):
    return Term.objects.get(vocabulary=vocabulary(world), label=label)


def page(world):
    return world.collection.information_pages.first()


def field(world):
    return kind(world).fields.first()


def under_settings(*finders):
    return lambda world: [world.slug, *(find(world).pk for find in finders)]


def launched(world):
    launch(world.collection, None)
    return [world.slug]


def public_page(world):
    world.collection.information_pages.update(is_public=True)
    return [*launched(world), page(world).slug]


def api_routes(name, find, new, readers=MEMBERS):
    def pk(world):
        return [find(world).pk]

    return [
        Route(f"api:{name}-list", SIGNED_IN),
        Route(f"api:{name}-list", CURATORS, method="post", data=new),
        Route(f"api:{name}-detail", readers, pk),
        Route(f"api:{name}-detail", CURATORS, pk, "patch"),
    ]


ROUTES = [
    Route("collection:for_owners", ANYONE),
    Route("collection:new", ADMINISTRATORS),
    *(
        Route(f"collection:{name}", CURATORS, slug)
        for name in ("settings", "default_profile", "pages", "new_page", "types", "new_type", "vocabularies")
    ),
    *(Route(f"collection:{name}", CURATORS, slug, "post") for name in ("close", "reopen")),
    *(Route(f"collection:{name}", CURATORS, under_settings(page)) for name in ("page", "delete_page")),
    *(
        Route(f"collection:{name}", CURATORS, under_settings(kind))
        for name in ("type", "edit_type", "delete_type", "new_field")
    ),
    *(Route(f"collection:{name}", CURATORS, under_settings(kind, field)) for name in ("field", "delete_field")),
    *(
        Route(f"collection:{name}", CURATORS, under_settings(vocabulary))
        for name in ("vocabulary", "delete_vocabulary")
    ),
    Route("collection:term", CURATORS, under_settings(vocabulary, term)),
    Route("catalog:about", STAFF, slug),
    Route("catalog:about", ANYONE, launched),
    Route("catalog:information_page", STAFF, lambda w: [*launched(w), page(w).slug]),  # a draft
    Route("catalog:information_page", ANYONE, public_page),
    Route("api:collection-list", SIGNED_IN),
    Route("api:collection-list", ADMINISTRATORS, method="post", data=lambda w: {"slug": "new"}),
    Route("api:collection-detail", MEMBERS, slug),
    Route("api:collection-detail", CURATORS, slug, "patch", lambda w: {"title": "New"}),
    *(Route(f"api:collection-{name}", CURATORS, slug, "post") for name in ("close", "reopen")),
    *api_routes("informationpage", page, lambda w: {"collection": w.slug, "title": "New", "text": "Words"}, STAFF),
    *api_routes("producertype", kind, lambda w: {"collection": w.slug, "name": "New"}),
    *api_routes("field", field, lambda w: {"collection": w.slug, "producer_type": "candidate", "label": "New"}),
    *api_routes("vocabulary", vocabulary, lambda w: {"collection": w.slug, "name": "New"}),
    *api_routes("term", term, lambda w: {"vocabulary": vocabulary(w).pk, "label": "New"}),
    Route("api:term-detail", CURATORS, lambda w: [term(w).pk], "delete"),
    Route("api:term-merge", CURATORS, lambda w: [term(w).pk], "post", lambda w: {"into": term(w, "Green").pk}),
]
