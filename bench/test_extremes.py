"""Every input within the size limits ends within 20 s and 128 MiB."""

import shutil
from pathlib import Path

import pytest

from bench.commands import verify
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard
from large_fixtures.extremes import REFUSED, VALID
from large_fixtures.shapes import write


@pytest.mark.parametrize("name", [*VALID, *REFUSED])
def test_extreme(name: str, race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    command = verify(write(VALID[name]() if name in VALID else REFUSED[name][1](), tmp_path.resolve()))
    if name in REFUSED:
        command = ["sh", "-c", f'"$@" 2>&1 | grep -q "^error {REFUSED[name][0]}"', "sh", *command]
    is_quick = scorecard.at_most("seconds", race(1, command).medians()["ours"], 20)
    is_small = scorecard.at_most("MiB", peak_mib(command), 128)
    shutil.rmtree(tmp_path)
    assert is_quick and is_small
