from tests.support.routes import ADMINISTRATORS, Route
from webhooks import actions
from webhooks.models import Webhook

NEW = {"name": "Catalogue", "url": "http://127.0.0.1:9/hook", "events": ["record.published"]}


def webhook(world):
    return [actions.add_webhook(**NEW | {"name": f"Receiver {Webhook.objects.count()}"})[0].pk]


def delivery(world):
    return [actions.send_test(Webhook.objects.get(pk=webhook(world)[0])).pk]


ROUTES = [
    Route("webhooks:list", ADMINISTRATORS),
    Route("webhooks:list", ADMINISTRATORS, method="post", data=lambda w: NEW),
    Route("webhooks:webhook", ADMINISTRATORS, webhook),
    Route("webhooks:webhook", ADMINISTRATORS, webhook, "post", lambda w: {"action": "test"}),
    Route("webhooks:change", ADMINISTRATORS, webhook, "post", lambda w: NEW),
    Route("api:webhook-list", ADMINISTRATORS),
    Route("api:webhook-list", ADMINISTRATORS, method="post", data=lambda w: NEW),
    Route("api:webhook-detail", ADMINISTRATORS, webhook),
    Route("api:webhook-detail", ADMINISTRATORS, webhook, "patch", lambda w: {"is_paused": True}),
    Route("api:webhook-detail", ADMINISTRATORS, webhook, "delete"),
    Route("api:webhook-test", ADMINISTRATORS, webhook, "post"),
    Route("api:webhook-renew-secret", ADMINISTRATORS, webhook, "post"),
    Route("api:webhook-delivery-list", ADMINISTRATORS),
    Route("api:webhook-delivery-detail", ADMINISTRATORS, delivery),
    Route("api:webhook-delivery-send-again", ADMINISTRATORS, delivery, "post"),
]
