"""One collection, and one cast of users in it. Each is named for their role."""

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from collection.accounts.tokens import create_token
from collection.lifecycle import create_collection
from collection.models import Role

ANONYMOUS, OUTSIDER, ADMINISTRATOR = "anonymous", "outsider", "administrator"  # the outsider curates another collection
EVERYONE = (ANONYMOUS, OUTSIDER, *Role.Name.values, ADMINISTRATOR)


class Cast:
    def __init__(self, collection):
        self._collection = collection

    def user(self, name):
        user, is_new = User.objects.get_or_create(
            username=name, defaults={"email": f"{name}@library.example", "is_superuser": name == ADMINISTRATOR}
        )
        if is_new and name == OUTSIDER:
            user.roles.create(collection=create_collection("elsewhere"), name=Role.Name.CURATOR)
        elif is_new and name != ADMINISTRATOR:
            user.roles.create(collection=self._collection, name=Role.Name(name))
        return user

    def client(self, name):
        """Signed in, on the application's host."""
        client = Client(headers={"host": "localhost:8000"})
        if name != ANONYMOUS:
            client.force_login(self.user(name), "django.contrib.auth.backends.ModelBackend")
        return client

    def api(self, name, **limits):
        """`limits` are those of `create_token`."""
        if name == ANONYMOUS:
            return self.client(name)
        secret = create_token(user := self.user(name), "tests", **limits)
        user.api_tokens.update(last_used_at=timezone.now())  # so that its first request has no more queries than others
        return Client(headers={"host": "localhost:8000", "authorization": f"Token {secret}"})


def make_collection():
    return create_collection("vote", "Test Election", template="election")


@pytest.fixture
def collection(db):
    return make_collection()


@pytest.fixture
def cast(collection):
    return Cast(collection)


@pytest.fixture
def reader(db):
    """The public, on the application's host."""
    return Client(headers={"host": "localhost:8000"})


@pytest.fixture
def replay(db):
    """The public, on the replay host."""
    return Client(headers={"host": "127.0.0.1:8000"})
