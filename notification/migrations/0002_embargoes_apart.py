from datetime import timedelta
from typing import Any

from django.db import migrations
from django.utils import timezone


def part_embargoes(apps: Any, schema_editor: Any) -> None:
    """One day stood for both the owner's embargo and the staff's. The last answer says how much of it was whose."""
    permissions = apps.get_model("access", "Permission").objects
    decisions = apps.get_model("notification", "Decision").objects
    for permission in permissions.exclude(embargo_until=None):
        last = decisions.filter(site=permission.site_id).order_by("pk").last()
        if not (last and last.embargo_until):
            continue
        stored = permission.embargo_until
        permission.owner_embargo_until = min(last.embargo_until, stored)
        if stored == max(filter(None, [last.embargo_until, last.staff_embargo_until])):
            permission.embargo_until = last.staff_embargo_until
        permission.save(update_fields=["owner_embargo_until", "embargo_until"])


def note_waiting_replies(apps: Any, schema_editor: Any) -> None:
    """Hold each site that has no answer, unless its reply came too late to keep it from opening."""
    permissions = apps.get_model("access", "Permission").objects
    notice_days = dict(apps.get_model("access", "PolicyDetails").objects.values_list("collection", "notice_days"))
    waiting = apps.get_model("notification", "Incoming").objects.filter(state="pending", kind__in=["other", "comment"])
    for item in waiting.defer("original"):
        for site in item.sites.all():
            permission = permissions.filter(site=site).first() or permissions.model(site=site)
            period = timedelta(notice_days.get(site.collection_id, 30))
            is_late = permission.noticed_on and timezone.localdate(item.received_at) >= permission.noticed_on + period
            is_launched = site.collection.launched_at or (site.producer.type and site.producer.type.launched_at)
            if not permission.answer and not (is_late and site.published_at and is_launched):
                permission.reply_is_waiting = True
                permission.save()


class Migration(migrations.Migration):
    dependencies = [
        ("access", "0002_embargoes_and_takedowns"),
        ("notification", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(part_embargoes, elidable=True),
        migrations.RunPython(note_waiting_replies, elidable=True),
    ]
