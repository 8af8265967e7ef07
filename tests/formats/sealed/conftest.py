import json
import shutil

import pytest

from tests.evidence import ROOT, change


@pytest.fixture
def folder(tmp_path):
    """Our example. Its sources are learning, calibration and sealed, in that order. Its events are:
    access to learning at 09:00, freeze at 09:10, review at 09:20, reveal at 09:30, access at 09:31."""
    return shutil.copytree(ROOT / "examples/sealed", tmp_path / "sealed")


@pytest.fixture
def record(folder):
    """Write a copy of the example's record, with changes by pointer."""

    def record(changes, name="changed.json"):
        document = json.loads((folder / "record.json").read_text())
        for pointer, value in changes.items():
            change(document, pointer, value)
        (folder / name).write_text(json.dumps(document))
        return folder / name

    return record
