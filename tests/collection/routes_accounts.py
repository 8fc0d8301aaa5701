from collection.accounts.first_administrator import first_administrator_token
from collection.accounts.groups import add_group_role
from collection.accounts.invitations import invite
from collection.accounts.passwords import reset_link
from collection.accounts.sign_in_links import sign_in_link
from collection.models import FooterPage
from tests.support.routes import ADMINISTRATORS, ANYONE, CURATORS, SIGNED_IN, Route, slug


def curators_token(world):
    return [world.cast.user("curator").api_tokens.create(name="theirs", digest="0").pk]


def invited(world):
    return invite("new@library.example", world.cast.user("administrator"), is_administrator=True)


def invitation(world):
    return [invited(world).invitation.pk]


def person(world):
    return [world.cast.user("nominator").pk]


def role(world):
    return [world.cast.user("nominator").roles.get().pk]


def new_role(world):
    return {"collection": world.slug, "user": world.cast.user("nominator").username, "name": "reviewer"}


def new_invitation(world):
    return {"email": "new@library.example", "is_administrator": True}


def group_role(world):
    return [add_group_role("web-archiving", "curator", world.collection).pk]


def new_group_role(world):
    return {"group": "web-archiving", "role": "reviewer", "collection": world.slug}


def link_from_the_command_line(world):
    return [sign_in_link(world.cast.user("partner")).split("/")[-2]]


def footer_page(world):
    return [FooterPage.objects.create(kind="privacy", text="We keep no names.").pk]


ROUTES = [
    Route("collection:sign_in", ANYONE),
    Route("collection:sign_out", ANYONE, method="post"),
    Route("collection:forgotten_password", ANYONE),
    # A link works for whoever holds it; the first administrator's only until there is one.
    Route("collection:first_administrator", ANYONE - {"administrator"}, lambda w: [first_administrator_token()]),
    Route("collection:new_password", ANYONE, lambda w: reset_link(w.cast.user("partner")).split("/")[-3:-1]),
    Route("collection:accept_invitation", ANYONE, lambda w: [invited(w).link.split("/")[-2]]),
    Route("collection:sign_in_link", ANYONE, link_from_the_command_line),
    # With no sign-in under way, these only send the visitor on.
    Route("collection:code", ANYONE),
    Route("collection:sign_on", ANYONE),
    Route("collection:sign_on_return", ANYONE),
    Route("collection:first_sign_on", ANYONE),
    Route("collection:account", SIGNED_IN),
    Route("collection:second_factor", SIGNED_IN),
    Route("collection:sign_in_settings", ADMINISTRATORS),
    Route("collection:archive_settings", ADMINISTRATORS),
    Route("collection:footer_page", ANYONE, footer_page),
    Route("collection:remove_group_role", ADMINISTRATORS, group_role, "post"),
    Route("collection:change_password", SIGNED_IN),
    Route("collection:tokens", SIGNED_IN),
    Route("collection:all_tokens", ADMINISTRATORS),
    Route("collection:revoke_token", {"curator"}, curators_token, "post"),
    Route("collection:people", ADMINISTRATORS),
    Route("collection:person", ADMINISTRATORS, person),
    Route("collection:invite", ADMINISTRATORS),
    Route("collection:renew_invitation", ADMINISTRATORS, invitation, "post"),
    Route("collection:withdraw_invitation", ADMINISTRATORS, invitation, "post"),
    Route("collection:members", CURATORS, slug),
    Route("collection:member_roles", CURATORS, lambda w: slug(w) + person(w)),
    Route("api:person-list", ADMINISTRATORS),
    Route("api:person-detail", ADMINISTRATORS, person, "patch", lambda w: {"is_administrator": True}),
    Route("api:person-password-link", ADMINISTRATORS, person, "post"),
    Route("api:person-reset-second-factor", ADMINISTRATORS, person, "post"),
    Route("api:person-disconnect", ADMINISTRATORS, person, "post"),
    Route("api:footer-page-detail", ADMINISTRATORS, lambda w: ["privacy"]),
    Route("api:footer-page-detail", ADMINISTRATORS, lambda w: ["privacy"], "patch", lambda w: {"text": ""}),
    Route("api:group-role-list", ADMINISTRATORS),
    Route("api:group-role-list", ADMINISTRATORS, method="post", data=new_group_role),
    Route("api:group-role-detail", ADMINISTRATORS, group_role, "delete"),
    Route("api:sign-in-policy", ADMINISTRATORS),
    Route("api:sign-in-policy", ADMINISTRATORS, method="put", data=lambda w: {"requires_second_factor": True}),
    Route("api:role-list", SIGNED_IN),
    Route("api:role-list", CURATORS, method="post", data=new_role),
    Route("api:role-detail", CURATORS, role, "delete"),
    Route("api:invitation-list", ADMINISTRATORS),
    Route("api:invitation-list", ADMINISTRATORS, method="post", data=new_invitation),
    Route("api:invitation-detail", ADMINISTRATORS, invitation, "delete"),
]
