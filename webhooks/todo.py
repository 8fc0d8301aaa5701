"""What the staff home page tells an administrator."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from collection.todo import TodoItem, Urgency
from core.web.pieces import moment
from webhooks.models import Delivery, Webhook


def webhook_todo_items() -> Iterator[TodoItem]:
    for webhook in Webhook.objects.active():
        if webhook.keeps_failing:
            text = _("The webhook “%(name)s” has been failing since %(time)s. %(problem)s")
            words = {"name": webhook, "time": moment(webhook.failing_since), "problem": webhook.problem}
            yield TodoItem(Urgency.TODAY, text % words, webhook.get_absolute_url())
    waiting = Delivery.objects.filter(webhook=OuterRef("pk"), state=Delivery.State.WAITING)
    for webhook in Webhook.objects.filter(Exists(waiting), is_paused=True):
        text = _("The webhook “%s” is paused, and has events waiting. Resume it or delete it.")
        yield TodoItem(Urgency.TODAY, text % webhook, webhook.get_absolute_url())
