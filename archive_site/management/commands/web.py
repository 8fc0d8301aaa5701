import os
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from archive_site.runtime.server import add_address_arguments, listen, welcome
from archive_site.runtime.supervisor import follow_supervisor, raise_open_file_limit, spare_the_collector
from core.commands import ArchiveCommand

MEMORY_FOLDER = "/dev/shm"  # for the processes' signs of life, which must not need room on a disk


class _Logger(Logger):
    def setup(self, cfg: Any) -> None:
        """Send gunicorn's lines to our own log, which has the chosen format."""
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True


class _Server(BaseApplication):
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            if name in self.cfg.settings:  # older versions of gunicorn have no control socket to disable
                self.cfg.set(name, value)

    def load(self) -> Any:
        import_module(settings.ROOT_URLCONF)  # once, before the processes are forked, and not in a first request
        application = get_wsgi_application()
        spare_the_collector()
        return application


class Command(ArchiveCommand):
    help = "Run only the web server (`serve` starts this)."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)
        parser.add_argument(
            "--processes", type=int, default=2, help="each makes 8 pages at a time (default: %(default)s)"
        )
        parser.add_argument("--descriptor", type=int, help=SUPPRESS)  # a socket that `serve` is listening on

    def handle(self, *args: Any, **options: Any) -> None:
        descriptor = options["descriptor"]
        if descriptor is None:
            descriptor = listen(options["host"], options["port"]).detach()
            welcome()
        connections.close_all()  # a forked process must open its own
        raise_open_file_limit()
        config = {
            "bind": f"fd://{descriptor}",
            "workers": options["processes"],
            "worker_class": "archive_site.web.worker.WebWorker",
            "worker_tmp_dir": MEMORY_FOLDER if os.access(MEMORY_FOLDER, os.W_OK) else None,
            "preload_app": True,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "logger_class": _Logger,
            "control_socket_disable": True,
            "when_ready": lambda arbiter: follow_supervisor(),
        }
        _Server(config).run()
