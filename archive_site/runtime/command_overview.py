"""What `gleanery` prints when it is given no command."""

from django.core.management import get_commands, load_command_class

from core.commands import ArchiveCommand


def command_overview() -> str:
    """Our own commands. Django's still work, but they are not what a librarian is looking for."""
    lines = ["Usage: gleanery COMMAND [--help]", ""]
    for name, app in sorted(get_commands().items()):
        if not app.startswith("django") and isinstance(command := load_command_class(app, name), ArchiveCommand):
            lines.append(f"  {name:<19}{command.help}")
    return "\n".join(lines)
