from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from gunicorn.app.base import BaseApplication

from archive_site.runtime.server import add_address_arguments, listen, welcome
from archive_site.runtime.supervisor import follow_supervisor, spare_the_collector
from core.commands import ArchiveCommand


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
        parser.add_argument("--processes", type=int, default=2, help="each has 8 threads (default: %(default)s)")
        parser.add_argument("--descriptor", type=int, help=SUPPRESS)  # a socket that `serve` is listening on

    def handle(self, *args: Any, **options: Any) -> None:
        descriptor = options["descriptor"]
        if descriptor is None:
            descriptor = listen(options["host"], options["port"]).detach()
            welcome()
        connections.close_all()  # a forked process must open its own
        config = {
            "bind": f"fd://{descriptor}",
            "workers": options["processes"],
            "worker_class": "gthread",
            "threads": 8,
            "preload_app": True,
            "graceful_timeout": 5,
            "limit_request_line": 8190,  # archived URLs are long
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": lambda arbiter: follow_supervisor(),
        }
        _Server(config).run()
