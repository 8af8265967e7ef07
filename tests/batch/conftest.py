import pytest

from large_fixtures.shapes import write
from tests.evidence import KINDS, handoff


def runs(count):
    """Handoffs of each kind in turn, all different: run-00, run-01 and so on."""
    return {
        f"run-{number:02}/{path}": content
        for number in range(count)
        for path, content in handoff(KINDS[number % 4], number // 4).items()
    }


@pytest.fixture
def pile(tmp_path, monkeypatch):
    """Write files below `pile`, which is then a relative path."""
    monkeypatch.chdir(tmp_path)
    return lambda files: write(files, tmp_path / "pile")
