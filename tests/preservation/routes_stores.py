from preservation.erasure import orders
from preservation.models import Store
from tests.support.routes import ADMINISTRATORS, Route

ORDER = {"addresses": "http://old.example/a", "reason": "Case 1"}


def store(world):
    return [Store.objects.create(address="/mnt/gone").pk]


def erasure(world):
    return [orders.order_erasure(orders.draft(["http://old.example/"], "Case 1"), None).pk]


ROUTES = [
    Route("preservation:storage", ADMINISTRATORS),
    Route("preservation:copies", ADMINISTRATORS, method="post"),
    Route("preservation:events", ADMINISTRATORS),
    Route("preservation:forget_store", ADMINISTRATORS, store, "post"),
    Route("preservation:erasures", ADMINISTRATORS),
    Route("preservation:new_erasure", ADMINISTRATORS, method="post", data=lambda w: ORDER),
    Route("preservation:erasure", ADMINISTRATORS, erasure, "post"),
    Route("api:store-list", ADMINISTRATORS),
    Route("api:store-detail", ADMINISTRATORS, store, "delete"),
    Route("api:stored-copy-list", ADMINISTRATORS),
    Route("api:stored-copy-check", ADMINISTRATORS, method="post"),
    Route("api:fileevent-list", ADMINISTRATORS),
    Route("api:backup-list", ADMINISTRATORS),
    Route("api:erasure-list", ADMINISTRATORS, method="post", data=lambda w: ORDER | {"understood": True}),
    Route("api:erasure-preview", ADMINISTRATORS, method="post", data=lambda w: ORDER),
    Route("api:erasure-detail", ADMINISTRATORS, erasure),
    Route("api:erasure-records", ADMINISTRATORS, erasure),
    Route("api:erasure-lift", ADMINISTRATORS, erasure, "post"),
]
