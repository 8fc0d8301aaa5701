from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from collection.accounts import people
from collection.accounts.sign_in_links import LIFETIME, sign_in_link
from core.commands import ArchiveCommand


class Command(ArchiveCommand):
    help = "Print a link that signs someone in once, with no password, provider or second factor."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="a user name or an e-mail address")
        parser.add_argument("--administrator", action="store_true", help="first make them an active administrator")

    def handle(self, *args: Any, **options: Any) -> None:
        user = people.find_person(options["name"])
        if not user:
            names = ", ".join(people.administrators().values_list("username", flat=True))
            advice = f"The administrators are: {names}." if names else "`gleanery serve` prints a link to make one."
            raise CommandError(f"No one account has the name “{options['name']}”. {advice}")
        if options["administrator"]:
            people.set_active(user, True)
            people.set_administrator(user, True)
        if not user.is_active:
            raise CommandError(f"{user} is deactivated. Reactivate them under Administration, or add --administrator.")
        self.stdout.write(f"This signs {user} in once, within {LIFETIME.seconds // 60} minutes: {sign_in_link(user)}")
