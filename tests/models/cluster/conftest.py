import pytest
import torch

from tests.support.tiny_models import save_tiny


@pytest.fixture(autouse=True)
def _plain_settings(monkeypatch):
    """A replica sets these for its process, so each is noted here in order to be put back."""
    for name in ("PARIBUS_DEVICE", "PARIBUS_DTYPE", "PARIBUS_REPLICAS", "RAY_ADDRESS"):
        monkeypatch.setenv(name, "")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("tiny"), context=2048)
