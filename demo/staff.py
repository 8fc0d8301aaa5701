"""The demo's fictional staff, one for each role, as whom a visitor can sign in."""

import secrets

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.contrib.auth.models import User

from collection.accounts.people import add_roles
from collection.models import Collection, Role

_STAFF = {
    Role.Name.CURATOR: "Cora Example",
    Role.Name.NOMINATOR: "Noel Example",
    Role.Name.ACQUISITION: "Ada Example",
    Role.Name.REVIEWER: "Rex Example",
    Role.Name.CATALOGUER: "Cato Example",
    Role.Name.PARTNER: "Pat Example",
    Role.Name.AGENT: "Crawlco Example",
}
_DOMAIN = "@library.example"


def add_staff(collection: Collection) -> None:
    for role, name in _STAFF.items():
        username = name.split()[0].lower()
        add_roles(User.objects.create_user(username, username + _DOMAIN, first_name=name), collection, [role])


def accounts_to_try() -> str:
    """Return the accounts, as text for the terminal. The password is random, as a whole network may reach the demo."""
    kept = settings.DATA_DIR / "demo-password"
    if not kept.exists():
        kept.write_text("-".join(secrets.token_hex(2) for _ in range(3)))
    password = kept.read_text()
    staff = User.objects.filter(email__endswith=_DOMAIN, is_superuser=False)
    staff.filter(password__startswith=UNUSABLE_PASSWORD_PREFIX).update(password=make_password(password))
    roles = Role.objects.filter(user__in=staff).select_related("user").order_by("pk")
    lines = [f"  {role.user.username:8}{role}" for role in roles]
    return "\n".join(["", f"To try a role, sign in as one of these, with the password {password}", *lines, ""])
