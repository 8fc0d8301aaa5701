"""A restore gives nobody back what was taken from them after the backup."""

import gzip

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from collection.accounts import groups, identities, invitations, people, second_factor, tokens
from collection.accounts.sign_in_links import holder_of, sign_in_link
from collection.models import GroupRole, Identity, Invitation
from core.mail_oauth import KEPT_TOKEN
from preservation.closures.ledger import NAME
from preservation.stores.rounds import look_after_stores
from preservation.tasks import write_closures
from tests.collection.accounts.signing_in import NEW, PASSWORD, give_factor, sign_in, visitor, who
from tests.preservation.test_closures import installation, lose_the_disk_and_restore, restore_in_place  # noqa: F401
from tests.support.cast import Cast, make_collection

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def cast(installation):  # noqa: F811
    cast = Cast(make_collection())
    curator = cast.user("curator")
    curator.set_password(PASSWORD)
    curator.save()
    look_after_stores()
    return cast


def test_rights_that_were_taken_away_stay_away_and_the_rest_is_kept(cast, installation):  # noqa: F811
    administrator, curator, reviewer, partner = map(cast.user, ("administrator", "curator", "reviewer", "partner"))
    collection = curator.roles.get().collection
    kept = tokens.create_token(curator, "kept")
    leaked = tokens.create_token(curator, "leaked")
    invitations.invite("wrong@library.example", administrator, is_administrator=True)
    group_role = groups.add_group_role("students", "curator", collection)
    Identity.objects.create(user=reviewer, issuer="https://id.example", subject="7")
    browser = cast.client("curator")
    write_closures()
    installation.back_up()

    for change in (
        lambda: tokens.revoke_tokens([tokens.find_token(leaked)]),
        lambda: people.set_active(partner, False),
        lambda: people.set_roles(reviewer, collection, []),
        lambda: identities.disconnect(reviewer),
        lambda: invitations.withdraw(Invitation.objects.get()),
        lambda: groups.remove_group_role(group_role),
        lambda: second_factor.set_required(True),
        lambda: User.objects.create_superuser("successor") and people.set_administrator(administrator, False),
    ):
        before = (installation.data / "captures" / NAME).read_bytes()
        change()
        write_closures()
        assert (installation.data / "captures" / NAME).read_bytes() != before
    said = lose_the_disk_and_restore(installation)

    assert tokens.find_token(kept) and not tokens.find_token(leaked) and "“leaked” is revoked" in said
    assert list(User.objects.filter(is_active=False)) == [partner] and not people.administrators()
    assert "No administrator is left" in said
    assert curator.roles.exists() and not reviewer.roles.exists()
    assert not (Identity.objects.exists() or Invitation.objects.exists() or GroupRole.objects.exists())
    assert second_factor.is_required() and not who(browser)


def test_the_later_password_works_and_spent_codes_and_links_do_not(cast, installation):  # noqa: F811
    curator = cast.user("curator")
    _app, codes = give_factor(curator)
    link = sign_in_link(curator)
    installation.back_up()
    visitor().post(link)
    second_factor.use_code(curator, codes[0])
    curator.refresh_from_db()
    curator.set_password(NEW)
    curator.save()

    lose_the_disk_and_restore(installation)

    assert [sign_in(visitor(), password=each).status_code for each in (PASSWORD, NEW)] == [200, 302]
    assert not holder_of(link.split("/")[-2])
    with pytest.raises(ValidationError):
        second_factor.use_code(curator, codes[0])
    second_factor.use_code(curator, codes[1])
    assert curator.password.encode() not in gzip.decompress((installation.data / "captures" / NAME).read_bytes())


def test_sessions_end_and_a_newer_mail_token_is_kept(cast, installation):  # noqa: F811
    browser = cast.client("curator")
    (installation.data / KEPT_TOKEN).write_text("spent")
    installation.back_up()
    (installation.data / KEPT_TOKEN).write_text("newest")
    assert "Closed again" not in restore_in_place(installation)
    assert (installation.data / KEPT_TOKEN).read_text() == "newest" and not who(browser)
