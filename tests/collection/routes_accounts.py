from collection.accounts import first_administrator_token
from tests.support.routes import ANYONE, SIGNED_IN, Route


def curators_token(world):
    return [world.cast.user("curator").api_tokens.create(name="theirs", digest="0").pk]


ROUTES = [
    Route("collection:sign_in", ANYONE),
    Route("collection:sign_out", ANYONE, method="post"),
    # The link works for whoever holds it, until there is an administrator.
    Route("collection:first_administrator", ANYONE - {"administrator"}, lambda w: [first_administrator_token()]),
    Route("collection:tokens", SIGNED_IN),
    Route("collection:revoke_token", {"curator"}, curators_token, "post"),
]
