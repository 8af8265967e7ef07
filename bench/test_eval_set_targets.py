"""The targets for an eval set of 500 logs, each of 100 samples."""

import shutil
from pathlib import Path

from bench.commands import ours, verify
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard
from large_fixtures.eval_sets import write_set


def test_500_logs(tmp_path: Path, race: Race, scorecard: Scorecard) -> None:
    """Both commands get one process, which is all that `verify` ever uses."""
    folder = tmp_path / "set"
    write_set(folder, tasks=50, models=10, samples=100)
    whole = verify(folder, "--jobs=1")
    took = race(3, whole, batch=ours("batch", folder, "--jobs=1")).medians()
    is_fast = scorecard.at_most("times the time of batch", took["ours"] / took["batch"], 1)
    is_small = scorecard.at_most("MiB", peak_mib(verify(folder)), 64)
    shutil.rmtree(folder)
    assert is_fast
    assert is_small
