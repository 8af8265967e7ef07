import pytest

from tests.formats.evalarc.peer.worker import running_peer


@pytest.fixture(scope="session")
def peer():
    pytest.importorskip("evalarc", reason="evalarc needs Python 3.11")
    with running_peer() as peer:
        yield peer
