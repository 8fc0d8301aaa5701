"""The demo's files get a replica, one is damaged and repaired, a page is erased, and a package is built."""

from django.conf import settings

from acquisition.models import Resource, WarcFile
from collection.models import Collection
from preservation.erasure import orders
from preservation.models.packages import Package
from preservation.packages.builder import build
from preservation.packages.orders import request_package
from preservation.stores.audit import ask_for_check
from preservation.stores.rounds import look_after_stores


def add_preservation(collection: Collection) -> None:
    look_after_stores()
    pages = Resource.objects.filter(capture__site__producer__name="Specimen, Spencer", mime="text/html", status=200)
    if page := pages.order_by("-url").first():
        reason = "High Court of Example, case 2002/17 (fictional)"
        orders.order_erasure(orders.draft([page.url], reason), None)
    file = WarcFile.objects.of(collection).filter(capture__site__producer__name="Sample, Sam").earliest("pk")
    if file.events.exists():  # it has been copied
        with (settings.CAPTURES_DIR / file.name).open("r+b") as content:
            content.write(b"rot")
        ask_for_check(file.stored.copies.all())
    look_after_stores()


def add_package(collection: Collection) -> None:
    if not Package.objects.filter(collection=collection).exists():
        build(request_package(collection, Package.Format.WACZ, None))
