"""What the staff home page tells an administrator."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from collection.todo import TodoItem, Urgency
from core.web.pieces import moment
from webhooks.models import Webhook


def webhook_todo_items() -> Iterator[TodoItem]:
    for webhook in Webhook.objects.active():
        if webhook.keeps_failing:
            text = _("The webhook “%(name)s” has been failing since %(time)s. %(problem)s")
            words = {"name": webhook, "time": moment(webhook.failing_since), "problem": webhook.problem}
            yield TodoItem(Urgency.TODAY, text % words, webhook.get_absolute_url())
