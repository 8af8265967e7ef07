"""Every input within the size limits ends in 128 MiB, and in a time that is in proportion to its size."""

import shutil
from pathlib import Path

import pytest

from bench.commands import verify
from bench.evidence import size_in_mib
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard
from large_fixtures.extremes import REFUSED, REFUSED_IN_BULK, VALID
from large_fixtures.shapes import write

EXTREMES = {name: ("", build) for name, build in VALID.items()} | REFUSED | REFUSED_IN_BULK


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme(name: str, race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    code, build = EXTREMES[name]
    folder = write(build(), tmp_path.resolve())
    command = verify(folder)
    if code:
        command = ["sh", "-c", f'"$@" 2>&1 | grep -q "^error {code}"', "sh", *command]
    is_quick = scorecard.at_most("seconds", race(1, command).medians()["ours"], 2 + size_in_mib(folder) / 5)
    is_small = scorecard.at_most("MiB", peak_mib(command), 128)
    shutil.rmtree(tmp_path)
    assert is_quick and is_small
