"""All that an archive holds, as its users can get at it. This runs inside the archive, through `gleanery shell`."""

import hashlib
import json
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.test import Client
from django.urls import NoReverseMatch, reverse

from acquisition.content import Archived
from acquisition.models import Resource
from archive_site.api.urls import router
from catalog.models import Record
from collection.accounts.second_factor import SEALED_FOR
from collection.models import SecondFactor, Site
from collection.sites.credentials import credentials_for
from core.sealing import unseal
from webhooks.actions import SEALING
from webhooks.models import Webhook

_SEARCHES = ["search/pages/?q=ferry", "search/pages/?kind=pdf", "search/drill/", "search/drill/?q=placeholder"]
_OF_THE_MACHINE = {"monitor", "store"}  # they tell of free space
_NOT_USERS = {"auth.permission", "contenttypes.contenttype"}  # Django derives these from the models


def write_contents(path, token, password, routes=None):
    """`routes` are those that an earlier release answered. Without them, every list of the API is read."""
    api = Client(headers={"host": "localhost", "authorization": f"Token {token}"})
    contents = {
        "rows": {_name_of(model): model._base_manager.count() for model in _models()},
        "payloads": {str(one.pk): _digest(one) for one in Resource.objects.select_related("file", "original__file")},
        "site passwords": {str(pk): [one.username, one.password] for pk, one in credentials_for(_ids(Site)).items()},
        "second factors": [unseal(SEALED_FOR, one.sealed_secret) for one in SecondFactor.objects.order_by("pk")],
        "webhook secrets": [unseal(SEALING, one.sealed_secret) for one in Webhook.objects.order_by("pk")],
        "signs in": [user.username for user in User.objects.filter(username="cora") if user.check_password(password)],
        "api": {route: _reply(api, route) for route in routes or _routes()},
    }
    Path(path).write_text(json.dumps(contents, cls=DjangoJSONEncoder))


def _models():
    return [model for model in apps.get_models() if model._meta.label_lower not in _NOT_USERS and model._meta.managed]


def _name_of(model):
    """By its table, which stays when a model is renamed."""
    app, table = model._meta.app_label, model._meta.db_table
    return table.replace("_", ".", 1) if table.startswith(f"{app}_") and "_" not in app else model._meta.label_lower


def _ids(model):
    return model.objects.values_list("pk", flat=True)


def _digest(resource):
    if resource.mime == "warc/revisit" and not resource.original:
        return None
    with closing(Archived(resource)) as archived:
        return hashlib.sha256(b"".join(archived)).hexdigest()


def _routes():
    for name in sorted({name for _prefix, _viewset, name in router.registry} - _OF_THE_MACHINE):
        try:
            yield reverse(f"api:{name}-list")
        except NoReverseMatch:
            continue
    yield from (f"/api/v1/{search}" for search in _SEARCHES)
    yield from (f"/api/v1/records/{pk}/mods/" for pk in _ids(Record))


def _reply(api, route):
    reply = api.get(route)
    if not reply["Content-Type"].startswith("application/json"):
        return [reply.status_code, reply.text]
    body = page = reply.json()
    while isinstance(page, dict) and page.get("next"):
        page = api.get(page["next"]).json()
        body["results"] += page["results"]
        body["next"] = None
    return [reply.status_code, body]
