"""The stores of WARC files, from the environment. docs/storage.md has the forms of their addresses."""

import os
import re
from collections.abc import Mapping
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from archive_site.environment import SetupError

MAIN = "GLEANERY_STORE"
REPLICAS = "GLEANERY_REPLICAS"
EXTERNAL = "GLEANERY_EXTERNAL"
_PLACE = re.compile(r"([A-Za-z0-9][\w-]{0,49})\s*=\s*(.+)", re.ASCII)
_BUCKET = re.compile(r"s3://(?:([^:@]+):([^@]+)@)?([\w.-]+)(?:/([\w./-]*))?(?:\?(.*))?", re.IGNORECASE)


def configured(folder: Path, environment: Mapping[str, str] = os.environ) -> dict[str, Any]:
    """Return Django's STORAGES. Files are written in `folder`, and the default storage reads from any store."""
    main = environment.get(MAIN, "").strip()
    stores = {"main": _store(MAIN, main)} if main else {}
    replicas = filter(None, (text.strip() for text in environment.get(REPLICAS, "").split(",")))
    stores |= {f"replica-{number}": _store(REPLICAS, text) for number, text in enumerate(replicas, 1)}
    places = _places(environment.get(EXTERNAL, ""))
    addresses = [str(folder), *(store["OPTIONS"]["address"] for store in (*stores.values(), *places.values()))]
    for one, other in permutations(addresses, 2):
        if f"{one}/".startswith(f"{other}/"):
            raise SetupError(f"The stores {one} and {other} overlap. Give each a place of its own.")
    for alias, place in places.items():
        options = {"address": alias, "store": place}
        stores[alias] = {"BACKEND": "preservation.stores.external.ExternalPlace", "OPTIONS": options}
    return {"default": {"BACKEND": "preservation.stores.any_copy.AnyCopy", "OPTIONS": {"location": folder}}, **stores}


def _places(text: str) -> dict[str, Any]:
    """Return by alias the places whose files are indexed where they lie."""
    places = {}
    for item in filter(None, (each.strip() for each in text.split(","))):
        named = _PLACE.fullmatch(item)
        if not named or f"external:{named[1]}" in places:
            raise SetupError(f"{EXTERNAL}: give each place a name of its own, as in old=/mnt/warcs.")
        places[f"external:{named[1]}"] = _store(EXTERNAL, named[2])
    return places


def _store(variable: str, text: str) -> dict[str, Any]:
    if bucket := _BUCKET.fullmatch(text):
        return _bucket(variable, *bucket.groups(""))
    path = Path(text).expanduser()
    if not path.is_absolute():  # the text may hold a secret, so it is not repeated
        raise SetupError(f"{variable}: a store is a folder's full path, or s3://BUCKET/FOLDER?endpoint=https://HOST.")
    address = os.path.normpath(path)
    return {"BACKEND": "preservation.stores.folders.Folder", "OPTIONS": {"address": address, "location": address}}


def _bucket(variable: str, key: str, secret: str, name: str, prefix: str, query: str) -> dict[str, Any]:
    if not find_spec("storages"):
        raise SetupError(f"{variable} names an S3 store. Use “make run EXTRAS=s3”, or: pip install '.[s3]'.")
    options = dict(parse_qsl(query))
    prefix = prefix.strip("/")
    endpoint, region = options.pop("endpoint", ""), options.pop("region", None)
    if options or (endpoint and not re.fullmatch(r"https?://[^/@\s]+/?", endpoint)):
        raise SetupError(f"{variable}: an S3 store takes only endpoint=https://HOST and region=NAME after the “?”.")
    details = {
        "address": "/".join(filter(None, ["s3:/", urlsplit(endpoint).netloc, name, prefix])),
        "bucket_name": name,
        "location": prefix,
        "endpoint_url": endpoint or None,
        "region_name": region,
    }
    if key:
        details |= {"access_key": unquote(key), "secret_key": unquote(secret), "security_token": None}
    return {"BACKEND": "preservation.stores.s3.Bucket", "OPTIONS": details}
