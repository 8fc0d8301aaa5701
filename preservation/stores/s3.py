"""A Django storage for S3 that reads by ranges, and fails as a folder does: with an OSError."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ProxyConnectionError
from django.conf import settings
from django.core.files import File
from storages.backends.s3 import S3Storage

from core.server_connections import trusted_bundle
from crawler.http.outbound_proxy import EXCEPTIONS_VARIABLE, VARIABLE, proxies_for

# Most records fit the first range. Reading on asks for ever longer ones.
FIRST_RANGE, LONGEST_RANGE = 64 * 1024, 8 * 1024 * 1024


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        fault = error.response.get("Error", {})
        if fault.get("Code") == "407":
            raise _proxy_error() from None
        number = errno.ENOENT if fault.get("Code") in ("404", "NoSuchKey") else errno.EIO
        raise OSError(number, f"{fault.get('Code')}: {fault.get('Message')}") from error
    except ProxyConnectionError:
        raise _proxy_error() from None  # its own message may show a part of the password
    except (BotoCoreError, Boto3Error) as error:
        raise OSError(errno.EIO, str(error)) from error


def _proxy_error() -> OSError:
    advice = f"Check {VARIABLE}, or add the store's host to {EXCEPTIONS_VARIABLE}."
    return OSError(errno.EIO, f"The proxy is down, or refuses the password or the request. {advice}")


class Bucket(S3Storage):
    is_on_disk = False

    def __init__(self, address: str, **options: Any) -> None:
        region = options.get("region_name") or "us-east-1"
        endpoint = options.get("endpoint_url") or f"https://s3.{region}.amazonaws.com"
        config = Config(
            proxies=proxies_for(settings.NETWORK_GUARD.proxy, endpoint),
            connect_timeout=5,
            read_timeout=60,
            retries={"mode": "standard", "total_max_attempts": 2},
            max_pool_connections=32,
            # Not every S3-compatible server knows the newer checksums, and each copy is read back anyway.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        if settings.CA_FILE and not os.environ.get("AWS_CA_BUNDLE"):
            options["verify"] = trusted_bundle()
        # Left to guess, django-storages would label a .gz file as encoded, and some servers would then unpack it.
        super().__init__(client_config=config, object_parameters={"ContentType": "application/octet-stream"}, **options)
        self.address = address

    @cached_property
    def _client(self) -> Any:
        """Return one client for all threads: it takes a fifth of a second to make."""
        return self.connection.meta.client

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket_name, "Key": self._normalize_name(name)}

    @_as_os_errors()
    def _open(self, name: str, mode: str = "rb") -> File:
        size = self._client.head_object(**self._object(name))["ContentLength"]
        file = File(io.BufferedReader(_Ranges(self, name, size)), name)
        file.size = size
        return file

    @_as_os_errors()
    def read_range(self, name: str, start: int, stop: int) -> bytes:
        with closing(self._client.get_object(Range=f"bytes={start}-{stop - 1}", **self._object(name))["Body"]) as body:
            return body.read()

    @_as_os_errors()
    def _save(self, name: str, content: File) -> str:
        return super()._save(name, content)

    @_as_os_errors()
    def delete(self, name: str) -> None:
        """Delete a file, with its earlier versions if the bucket keeps those."""
        wanted = self._object(name)
        if self._client.delete_object(**wanted).get("DeleteMarker"):
            listing = self._client.get_paginator("list_object_versions")
            for page in listing.paginate(Bucket=self.bucket_name, Prefix=wanted["Key"]):
                for version in (*page.get("Versions", ()), *page.get("DeleteMarkers", ())):
                    if version["Key"] == wanted["Key"]:
                        self._client.delete_object(VersionId=version["VersionId"], **wanted)

    @_as_os_errors()
    def exists(self, name: str) -> bool:
        return super().exists(name)

    @_as_os_errors()
    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        return super().listdir(name)

    @_as_os_errors()
    def get_modified_time(self, name: str) -> datetime:
        return super().get_modified_time(name)

    @_as_os_errors()
    def is_empty(self) -> bool:
        page = self._client.list_objects_v2(Bucket=self.bucket_name, Prefix=self._object("")["Key"], MaxKeys=1)
        return not page.get("Contents")

    @_as_os_errors()
    def names(self, start: str = "") -> list[str]:
        """Return the name of every file, or of those whose names begin with `start`."""
        prefix = self._object("")["Key"]
        listing = self._client.get_paginator("list_objects_v2")
        pages = listing.paginate(Bucket=self.bucket_name, Prefix=prefix + start)
        return [each["Key"].removeprefix(prefix) for page in pages for each in page.get("Contents", ())]


class _Ranges(io.RawIOBase):
    def __init__(self, bucket: Bucket, name: str, size: int) -> None:
        self._bucket, self._name, self._size = bucket, name, size
        self._position = self._start = 0
        self._block = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        inside = self._position - self._start
        if not 0 <= inside < len(self._block):
            grown = 4 * len(self._block) if inside == len(self._block) else 0
            stop = self._position + min(max(FIRST_RANGE, grown, len(buffer)), LONGEST_RANGE)
            self._block = self._bucket.read_range(self._name, self._position, min(stop, self._size))
            self._start, inside = self._position, 0
        piece = memoryview(self._block)[inside : inside + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)
