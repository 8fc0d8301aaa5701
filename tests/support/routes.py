"""Who may use a route. Each tests/APP/routes*.py lists its own as ROUTES; tests/test_permissions.py tries them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from tests.support import make
from tests.support.cast import ADMINISTRATOR, ANONYMOUS, EVERYONE, OUTSIDER

ANYONE = set(EVERYONE)
SIGNED_IN = ANYONE - {ANONYMOUS}
MEMBERS = SIGNED_IN - {OUTSIDER, "agent", "researcher"}
STAFF = MEMBERS - {"partner"}
ADMINISTRATORS = {ADMINISTRATOR}
CURATORS = ADMINISTRATORS | {"curator"}
DECIDERS = CURATORS | {"acquisition"}
NOMINATORS = DECIDERS | {"nominator"}
CAPTURERS = DECIDERS | {"reviewer"}
CATALOGUERS = CURATORS | {"cataloguer"}


class World:
    """What routes point at, each made when it is first asked for."""

    def __init__(self, collection, cast, web):
        self.collection, self.cast, self.web, self.slug = collection, cast, web, collection.slug

    @cached_property
    def site(self):
        """Approved, with a draft record."""
        return make.approved_site(self.collection, self.web().url(), "Placeholder, Penny", "candidate", office="House")

    @cached_property
    def nomination(self):
        return make.nominated_site(self.collection, "http://nominated.example/").nominations.get()

    @cached_property
    def capture(self):
        return make.capture(self.site)

    @cached_property
    def public_capture(self):
        return make.public_capture(self.collection, self.web().url(), "Sample, Sam", "candidate")


@dataclass
class Route:
    name: str
    allowed: set[str]
    args: Callable[[World], list] = lambda world: []
    method: str = "get"
    data: Callable[[World], dict] = lambda world: {}


def slug(world):
    return [world.slug]


def site(world):
    return [world.site.pk]


def capture(world):
    return [world.capture.pk]
