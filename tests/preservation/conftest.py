import pytest

from archive_site import stores
from preservation.stores.registry import StoreRegistry
from tests.preservation.seaweed import seaweedfs


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as server:
            yield server


@pytest.fixture
def use_stores(db, settings, monkeypatch):
    """`use_stores(replica, main=address)`, as by the environment. Returns the storages, the data folder's first."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")

    def use(*replicas, main="", external=""):
        variables = {stores.MAIN: str(main), stores.REPLICAS: ", ".join(map(str, replicas)), stores.EXTERNAL: external}
        static = {"staticfiles": settings.STORAGES["staticfiles"]}
        settings.STORAGES = stores.configured(settings.CAPTURES_DIR, variables) | static
        registry = StoreRegistry()
        return [registry.storage(store) for store in registry.all]

    return use
