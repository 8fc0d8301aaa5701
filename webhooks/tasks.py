from core.jobs import periodic
from webhooks import sender


@periodic(seconds=30)
def send_webhooks() -> None:
    sender.send_due()


@periodic(seconds=3600)
def prune_deliveries() -> None:
    sender.prune()
