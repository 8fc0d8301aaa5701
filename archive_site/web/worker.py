"""One process of the web server. gunicorn starts and watches it, and uvicorn runs its event loop."""

import logging
import os
from contextlib import suppress
from types import FrameType

import uvicorn
from django.db import Error, connection
from django.http import UnreadablePostError
from gunicorn.workers.base import Worker

from archive_site.web.gateway import Gateway
from archive_site.web.protocol import LimitedProtocol


class WebWorker(Worker):
    _server: uvicorn.Server | None = None

    def run(self) -> None:
        _keep_sqlite_open()
        logging.getLogger("django.request").addFilter(_is_our_fault)
        config = uvicorn.Config(
            Gateway(self.wsgi),
            http=LimitedProtocol,
            loop="uvloop",
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,  # access/policy/viewers.py decides which proxies to believe
            backlog=self.cfg.backlog,
            callback_notify=self._tick,
            timeout_notify=0,
        )
        self._server = uvicorn.Server(config)
        if self.alive:
            self._server.run([listener.sock for listener in self.sockets])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.alive = False
        if self._server:
            self._server.should_exit = True

    handle_quit = handle_exit

    async def _tick(self) -> None:
        """Do what is due each second."""
        assert self._server
        self.notify()
        if os.getppid() != self.ppid:
            self._server.should_exit = True
        for client in list(self._server.server_state.connections):
            assert isinstance(client, LimitedProtocol)
            client.drop_if_overdue()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """Keep an upload that its sender gave up out of the log."""
    return not (record.exc_info and isinstance(record.exc_info[1], UnreadablePostError))


def _keep_sqlite_open() -> None:
    """Hold a connection. SQLite removes its index file with the last one, and a full disk has no room for another."""
    if connection.vendor == "sqlite":
        with suppress(Error):  # each request tries for itself, and /health tells
            connection.ensure_connection()
