"""Listening on a port, and telling the person at the terminal where to go."""

import errno
import socket
import sys
from argparse import ArgumentParser

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.urls import reverse

from acquisition.worker.presence import QUEUES
from archive_site import environment
from archive_site.runtime.supervisor import Supervisor, say, stop_requests
from collection.accounts.first_administrator import first_administrator_token


def add_address_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=environment.DEFAULT_PORT, help="default: %(default)s")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is in use: is Gleanery running already? Stop that program, or choose another port "
                f"with --port {port + 1} (with make: PORT={port + 1})."
            ) from None
        raise CommandError(f"Cannot listen on {host}, port {port} ({error}). Try another --host or --port.") from None
    environment.remember_port(listener.getsockname()[1])
    settings.APP_URL, settings.REPLAY_URL = environment.origins()
    return listener


def welcome() -> None:
    application = settings.APP_URL
    lines = [f"Gleanery is running at {application}/", f"Staff sign in at {application}{reverse('staff_home')}"]
    if token := first_administrator_token():
        link = application + reverse("collection:first_administrator", args=[token])
        lines += ["", "Create the first administrator at this link, which works once:", f"  {link}", ""]
    say("\n".join([*lines, "Press Ctrl-C to stop."]), sys.stdout)


def serve(listener: socket.socket) -> None:
    """Run the whole archive until told to stop. Readers keep it whatever becomes of the workers."""
    with stop_requests() as stop, Supervisor() as children:
        children.start("web", "--descriptor", str(listener.fileno()), descriptors=[listener.fileno()])
        for queue in QUEUES:
            children.start("worker", queue, is_vital=False)
        children.start("scheduler", is_vital=False)
        welcome()
        if connection.vendor != "sqlite":  # whose index file must stay, as a full disk has no room for another
            connection.close()
        while not stop.wait(1):
            children.revive()
        say("Stopping. Captures under way will continue at the next start.")
    say("Gleanery has stopped.", sys.stdout)
