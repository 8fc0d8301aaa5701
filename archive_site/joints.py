"""What collections and signing in need from the access app, which stands above them."""

from typing import Any

from django.dispatch import receiver
from django.http import HttpRequest

from access.models import PolicyDetails
from access.viewers import client_address
from collection.models import Collection
from collection.signals import setup_copied


@receiver(setup_copied)
def copy_policy_details(source: Collection, collection: Collection, **kwargs: Any) -> None:
    """A fixed embargo stays behind, like the collection's other dates."""
    if details := PolicyDetails.objects.filter(collection=source).first():
        details.collection, details.embargo_until = collection, None
        details.save(force_insert=True)


def sign_in_address(request: HttpRequest) -> str | None:
    """For counting wrong passwords: the visitor's, not a trusted proxy's."""
    address = client_address(request)
    return str(address) if address else None
