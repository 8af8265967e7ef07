import shutil

import pytest

from large_fixtures.eval_sets import write_set


@pytest.fixture(scope="package")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    return folder, write_set(folder, tasks=2, models=2)


@pytest.fixture
def planned(written):
    """The runs of `folder`: task-0 and task-1 with model-0, and then with model-1."""
    return list(written[1])


@pytest.fixture
def folder(written, tmp_path, monkeypatch):
    """A whole eval set, which is also at the relative path `set`."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(written[0], tmp_path / "set")
