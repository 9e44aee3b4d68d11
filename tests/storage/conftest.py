import pytest

from tests.storage.harness import Store


@pytest.fixture
def open_store(tmp_path):
    stores = []

    def make(**settings):
        stores.append(Store(tmp_path, **settings))
        return stores[-1]

    yield make
    for store in stores:
        store.close()
