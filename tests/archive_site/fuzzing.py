"""Schemathesis against the application in this process, where no worker runs and nothing leaves."""

import re
import socket
import threading
from contextlib import contextmanager
from datetime import date
from functools import cache
from unittest.mock import patch

import schemathesis
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from django.urls import resolve
from hypothesis import HealthCheck, Phase, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks

from archive_site.celery import app
from crawler.fetcher import Fetcher
from crawler.statuses import FetchError, Status
from tests.archive_site.operations import description, operations, prepared, shape, undone

CHECK_NAMES = [
    *("not_a_server_error", "status_code_conformance", "content_type_conformance"),
    *("response_headers_conformance", "response_schema_conformance"),
]
CALLERS = ["administrator", "curator", "agent", "partner", "outsider", "anonymous"]
# What one database or the other cannot hold or compare, and what parsers trip on. By format, or else by type.
EXTREMES = {
    "integer": [0, -1, 2**15, 2**31, 2**63 - 1, 2**63, -(2**63) - 1, 10**400],
    "number": [0, 1e308, 1e-320, "nan", 10**400],
    "date": ["0001-01-01", "9999-12-31"],
    "date-time": [
        "0001-01-01T00:00:00+14:00",
        "0001-01-03T00:00:00Z",
        "9999-12-31T23:59:59-12:00",
        "9999-12-29T00:00Z",
    ],
    "binary": [b"", b"\0\xff" * 50, b"a,b\n\0,\xed\xa0\x80\n"],
    "string": ["", "a\0b", "\ud800", "\x01\uffff", "²", "9" * 30, "ß" * 100, "é" * 3000, "http://[", "{x", "a\nb"],
}
ANYTHING = [None, [], {}, [[]], {"x": {"y": [1]}}, "x", 2**63, True]


@cache
def fuzzer():
    load_all_checks()
    schema = schemathesis.openapi.from_dict(description())
    schema.app = WSGIHandler()
    return schema


@contextmanager
def sealed():
    """No made-up address is fetched, resolved or mailed.

    The fetcher, which is the one way out, fails at once. Mail and tasks stay in memory. Whatever still reached for
    the resolver or a socket would be stopped there, and fail the test.
    """
    assert settings.EMAIL_BACKEND.endswith("locmem.EmailBackend")
    assert app.conf.broker_url.startswith("memory:") and not app.conf.task_always_eager
    stopped, threads = [], set(threading.enumerate())

    def stop(*args, **kwargs):
        stopped.append(args)
        raise OSError("Sealed")

    def fail(*args, **kwargs):
        raise FetchError(Status.DNS_FAILED, "The name was not found.")

    with (
        patch.object(Fetcher, "fetch", fail),
        patch.multiple(socket, getaddrinfo=stop, gethostbyname=stop, gethostbyname_ex=stop, gethostbyaddr=stop),
        patch.multiple(socket.socket, connect=stop, connect_ex=stop, sendto=stop),
    ):
        try:
            yield
        finally:
            for thread in set(threading.enumerate()) - threads:
                if thread.name != "use":  # which only stores counts, and never ends
                    thread.join(60)
                    assert not thread.is_alive(), f"{thread} would outlive the seal"
    assert not stopped


@contextmanager
def one_connection():
    """As Django's test client does, since the test's transaction must outlast each request."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    try:
        yield
    finally:
        for signal in (request_started, request_finished):
            signal.connect(close_old_connections)


@contextmanager
def trial_of(name, method, web, keys):
    with undone(), one_connection():
        trial = _Trial(name, method, web, keys)  # which may capture a site on loopback
        with sealed():
            yield trial


class _Trial:
    """One operation, and rows for it to act on."""

    def __init__(self, name, method, web, keys):
        path = operations()[name][method]
        self.operation, self.described = fuzzer()[path][method], description()["paths"][path][method]
        world, self.caller, address, valid = prepared(name, method, web)
        self.ids = dict(zip(re.findall(r"\{(\w+)\}", path), resolve(address).kwargs.values(), strict=True))
        self.known = {"collection": world.slug, "bucket": "daily", "producer_type": "candidate"}
        self.keys = {
            who: keys[who][1] if who in keys else world.cast.api(who).defaults for who in (*CALLERS, self.caller)
        }
        self.raw = valid if isinstance(valid, bytes) else None  # a file, as the whole body
        real = {} if self.raw else {key: _plain(value) for key, value in (valid or {}).items()}
        kinds = [body.media_type for body in self.operation.body]
        is_form = "application/json" not in kinds or bytes in map(type, real.values())
        self.media_type = kinds[-1 if is_form else 0] if kinds else None
        if kinds:
            self.inputs = shape(self.described["requestBody"]["content"][self.media_type]["schema"]).get(
                "properties", {}
            )
        else:
            parameters = self.described.get("parameters", ())
            self.inputs = {each["name"]: each["schema"] for each in parameters if each["in"] == "query"}
        self.real = {key: real[key] for key in self.inputs if key in real}
        for key, value in self.real.items():  # the lines are written as forms, where one value may stand for a list
            if self.inputs[key].get("type") == "array" and not isinstance(value, list):
                self.real[key] = [value]

    def send(self, case, who):
        token = {"Authorization": secret} if (secret := self.keys[who].get("HTTP_AUTHORIZATION")) else {}
        with undone():
            response = case.call(base_url="http://localhost:8000", headers=token)
        case.validate_response(response, checks=CHECKS.get_by_names(CHECK_NAMES))
        return response

    def send_real(self, **changed):
        values = self.raw or self.real | changed
        given = {"body": values, "media_type": self.media_type} if self.media_type else {"query": values}
        return self.send(self.operation.Case(path_parameters=self.ids, **given), self.caller)

    def send_made_up(self, mode, count):
        @hypothesis_settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(self.operation.as_strategy(generation_mode=mode), st.randoms(use_true_random=True))
        def send_one(case, chance):
            if chance.random() < 0.9:
                case.path_parameters = self.ids
            part = "body" if self.media_type else "query"
            setattr(case, part, self._grafted(getattr(case, part), chance))
            self.send(case, self.caller if chance.random() < 0.6 else chance.choice(list(self.keys)))

        try:
            send_one()
        except Unsatisfiable:
            assert mode == GenerationMode.NEGATIVE  # it takes nothing that could be wrong

    def extremes(self):
        """Changes to the real input, of one value at a time."""
        is_json = self.media_type == "application/json"
        for name in self.inputs:
            for value in [*_extremes(self.inputs[name]), *(ANYTHING if is_json else ())]:
                # JSON cannot carry a file, and nothing else can spell half a character.
                if not isinstance(value, bytes) if is_json else "\\ud800" not in repr(value):
                    yield {name: value}

    def _grafted(self, made_up, chance):
        """Mostly real names and ids, or the made-up values would never get past the first look-up."""
        if not isinstance(made_up, dict) or chance.random() > 0.85:
            return made_up
        wanted = {name: value for name, value in self.known.items() if name in made_up} | self.real
        return made_up | {name: value for name, value in wanted.items() if chance.random() < 0.85}


def _plain(value):
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, date):
        return value.isoformat()
    return value.read() if hasattr(value, "read") else value


def _extremes(schema):
    schema = shape(schema.get("allOf", [schema])[0])
    if "items" in schema:
        return [[each] for each in _extremes(schema["items"])]
    if "properties" in schema:
        return [{name: each} for name, inner in schema["properties"].items() for each in _extremes(inner)]
    if schema.get("type") == "object":
        return [{key: each} for key in ("x", "state", "candidate") for each in [*EXTREMES["string"], *ANYTHING]]
    return schema.get("enum") or EXTREMES.get(schema.get("format")) or EXTREMES.get(schema.get("type"), [True, False])
