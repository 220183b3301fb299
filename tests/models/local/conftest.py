import pytest

from tests.support.tiny_models import save_tiny


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("llama"))
