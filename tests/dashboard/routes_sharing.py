from collection.lifecycle import create_collection
from collection.models import Collection
from tests.support import make
from tests.support.routes import ADMINISTRATORS, CURATORS, DECIDERS, SIGNED_IN, STAFF, Route, site


def second():
    """A collection in which nobody has a role."""
    return Collection.objects.filter(slug="second").first() or create_collection("second")


def to_second(world):
    return {"collection": second().slug}


def listing(world):
    """Its home is in a collection that is made for this one alone."""
    found = world.collection.sites.exclude(listing_of=None).first()
    if not found:
        home = make.approved_site(create_collection(f"home-{world.slug}"), f"http://listed-{world.slug}.example/")
        found = make.listing(home, world.collection)
    return [found.pk]


def into_twin(world):
    return {"into": (second().sites.first() or make.approved_site(second(), world.site.url)).pk}


ROUTES = [
    Route("site_collections", DECIDERS, site),
    Route("site_collections", DECIDERS, listing, "post", lambda world: {"action": "remove"}),
    Route("twins", SIGNED_IN),
    Route("api:sharing-listings", ADMINISTRATORS, site, "post", to_second),
    Route("api:sharing-unlist", DECIDERS, listing, "post"),
    Route("api:sharing-separate", CURATORS, site, "post"),
    Route("api:sharing-move", ADMINISTRATORS, site, "post", to_second),
    Route("api:sharing-twins", STAFF, site),
    Route("api:sharing-join", ADMINISTRATORS, site, "post", into_twin),
]
