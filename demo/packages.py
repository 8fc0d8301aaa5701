"""A package that is ready to download."""

from collection.models import Collection
from preservation.models.packages import Package
from preservation.packages.builder import build
from preservation.packages.orders import request_package


def add_package(collection: Collection) -> None:
    if not Package.objects.filter(collection=collection).exists():
        build(request_package(collection, Package.Format.WACZ, None))
