"""kombu's filesystem transport, made safe for several processes."""

import os
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps

from crawler.shortages import is_shortage


class Channel(filesystem.Channel):
    supports_fanout = False  # we have no use for it, and first starts race to create its table of exchanges

    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:  # type: ignore[override]
        # kombu writes in place, and a worker that takes the still empty file dies of it.
        path = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4()}.draft")
        try:
            path.write_text(dumps(message))
            os.replace(path, path.with_suffix(f".{queue}.msg"))
        except OSError:  # a full disk would gather empty drafts
            path.unlink(missing_ok=True)
            raise

    def _get(self, queue: str) -> Any:  # type: ignore[override]
        try:
            return super()._get(queue)
        except OSError as error:
            if is_shortage(error):  # Celery would end the worker
                raise Empty from error
            raise


class Transport(filesystem.Transport):
    Channel = Channel
