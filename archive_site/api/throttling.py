"""Limiting requests per clock minute, counted across all web processes and never in the database."""

import fcntl
import os
import struct
import time
from contextlib import suppress
from functools import cache
from ipaddress import ip_network
from typing import Any

import redis
from django.conf import settings
from django.utils.crypto import salted_hmac
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from access.policy.viewers import client_address

_SLOT = struct.Struct("<8sQQ")  # the caller, the minute, the count
_SLOTS = 2**16


class PerCaller(BaseThrottle):
    """Limits each caller's requests. If the count cannot be kept, the request is allowed."""

    def allow_request(self, request: Request, view: Any) -> bool:
        if not settings.API_PER_MINUTE:
            return True
        minute, self._second = divmod(int(time.time()), 60)
        caller = salted_hmac("throttle", _caller(request), algorithm="sha256").digest()[:8]  # no address is kept
        count = _count_in_redis if settings.REDIS_URL else _count_in_file
        with suppress(redis.RedisError, OSError):
            return count(caller, minute) <= settings.API_PER_MINUTE
        return True

    def wait(self) -> int:
        return 60 - self._second


def _caller(request: Request) -> str:
    """Identify the caller by token or address. Behind an untrusted proxy, anonymous callers share its address."""
    if request.auth:
        return f"token {request.auth.pk}"
    address = client_address(request)
    if not address:
        return request.META.get("REMOTE_ADDR", "")
    return str(ip_network((address, 64), strict=False) if address.version == 6 else address)


@cache
def _redis(url: str) -> redis.Redis:
    return redis.Redis.from_url(url, socket_timeout=1, socket_connect_timeout=1)


def _count_in_redis(caller: bytes, minute: int) -> int:
    key = f"gleanery:api:{minute}:{caller.hex()}"
    pipeline = _redis(settings.REDIS_URL).pipeline()
    pipeline.incr(key)
    pipeline.expire(key, 120)
    return pipeline.execute()[0]


def _count_in_file(caller: bytes, minute: int) -> int:
    """Count a request in a table of fixed size. Two callers who fall on one slot restart each other's count."""
    offset = int.from_bytes(caller) % _SLOTS * _SLOT.size
    file = os.open(settings.DATA_DIR / "api-requests", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
        *whose, count = _SLOT.unpack(os.pread(file, _SLOT.size, offset).ljust(_SLOT.size, b"\0"))
        count = count + 1 if whose == [caller, minute] else 1
        os.pwrite(file, _SLOT.pack(caller, minute, count), offset)
        return count
    finally:
        os.close(file)
