"""What every `gleanery` command shares: progress on a terminal, and one clear line for bad input."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser, get_commands, load_command_class


class ArchiveCommand(BaseCommand):
    requires_system_checks: list[str] = []  # they cost every start a third of a second; CI runs them
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)

        def error(message: str) -> NoReturn:
            raise CommandError(f"{message[:1].upper()}{message[1:]}. See `{parser.prog} --help`.", returncode=2)

        parser.error = error  # type: ignore[method-assign]
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv([*argv[:2], "--traceback", *argv[2:]])  # makes Django pass the error on to us
        except CommandError as error:
            print(error, file=sys.stderr)
            sys.exit(error.returncode)

    @contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yield a function that takes the number done. Show nothing unless standard error is a terminal."""
        if not sys.stderr.isatty():
            yield lambda done: None
            return
        from rich.console import Console  # slow to load, and most commands do without
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.update(task, completed=done)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def command_overview() -> str:
    """List our own commands. Django's still work, but they are not what a librarian is looking for."""
    lines = ["Usage: gleanery COMMAND [--help]", ""]
    for name, app in sorted(get_commands().items()):
        command = None if app.startswith("django") else load_command_class(app, name)
        if isinstance(command, ArchiveCommand):
            lines.append(f"  {name:<19}{command.help}")
    return "\n".join(lines)
