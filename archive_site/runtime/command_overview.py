"""What `gleanery` prints when it is given no command."""

from django.core.management import get_commands, load_command_class

from core.commands import ArchiveCommand


def command_overview() -> str:
    """List our own commands. Django's still work, but they are not what a librarian is looking for."""
    lines = ["Usage: gleanery COMMAND [--help]", ""]
    for name, app in sorted(get_commands().items()):
        command = None if app.startswith("django") else load_command_class(app, name)
        if isinstance(command, ArchiveCommand):
            lines.append(f"  {name:<19}{command.help}")
    return "\n".join(lines)
