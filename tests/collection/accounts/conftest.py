import pytest

from collection.accounts.provider_settings import ProviderSettings
from tests.collection.accounts.signing_in import PASSWORD, Provider
from tests.support.openid import openid_provider


@pytest.fixture
def curator(cast):
    user = cast.user("curator")
    user.set_password(PASSWORD)
    user.save()
    return user


@pytest.fixture(scope="session")
def provider_url():
    with openid_provider() as url:
        yield url


@pytest.fixture
def provider(provider_url, settings):
    """A real OpenID provider on loopback, which the archive is set up to use."""
    settings.OIDC = ProviderSettings(provider_url, "gleanery", "the client's secret", "Exampleton ID")
    return Provider(provider_url)
