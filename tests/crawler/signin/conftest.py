import pytest
from cryptography.fernet import Fernet

from crawler.signin.credentials import SignIn
from crawler.signin.pasted_cookies import parse_cookies
from crawler.signin.store import Store
from tests.crawler.support import engine_for
from tests.support.members import PASSWORD, USER


@pytest.fixture
def member(tmp_path):
    """`member(server)` gives an engine that signs in. All of a test's engines share one store."""
    store = Store(tmp_path / "store", Fernet.generate_key())

    def make(server, name="out", cookies="", options=None, **settings):
        seeds = [server.url()]
        if cookies:
            sign_in = SignIn("", "", store=store, seeds=seeds, cookies=parse_cookies(cookies, seeds))
        else:
            sign_in = SignIn(USER, PASSWORD, store=store, seeds=seeds, page=server.url("/door"))
        return engine_for(seeds, tmp_path / name, options={"credentials": sign_in} | (options or {}), **settings)

    return make
