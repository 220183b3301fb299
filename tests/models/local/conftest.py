import pytest
import torch

from tests.support.tiny_models import save_tiny


@pytest.fixture(autouse=True)
def _one_cpu_thread(monkeypatch):
    """The references are float32 on the CPU, and tiny models only spin on more threads."""
    monkeypatch.setenv("PARIBUS_DEVICE", "cpu")
    monkeypatch.delenv("PARIBUS_DTYPE", raising=False)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    return save_tiny(tmp_path_factory.mktemp("llama"))
