"""The targets for lm-eval runs, at full size, and the costliest runs within the limits."""

import shutil
from pathlib import Path

import pytest

from bench.commands import alone, verify
from bench.evidence import Evidence, size_in_mib
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard
from large_fixtures.lm_eval_extremes import EXTREMES

# For each shape: the script that only loads each line and averages one field, and our most times its time
TARGETS = {
    "lm-eval-many-tasks": ("mean_of_lines", 0.8),
    "lm-eval-one-task": ("mean_of_lines", 0.8),
    "lm-eval-word-problems": ("mean_of_matches", 2),
}


@pytest.mark.parametrize("shape", TARGETS)
def test_against_a_script(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder, (script, target) = evidence.shape(shape), TARGETS[shape]
    took = race(5, verify(folder), script=alone(script, folder)).medians()
    assert scorecard.at_most("times json.loads alone", took["ours"] / took["script"], target)


@pytest.mark.parametrize("shape", [*TARGETS, "lm-eval-endings"])
def test_memory(shape: str, evidence: Evidence, scorecard: Scorecard) -> None:
    assert scorecard.at_most("MiB", peak_mib(verify(evidence.shape(shape))), 40)


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme(name: str, race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    """Regular expressions alone may take 3 seconds, and 1 more for each megabyte."""
    code, build = EXTREMES[name]
    build(folder := tmp_path.resolve())
    command = verify(folder)
    if code:
        command = ["sh", "-c", f'"$@" 2>&1 | grep -q "^error {code}"', "sh", *command]
    is_quick = scorecard.at_most(
        "seconds", race(1, command).medians()["ours"], 5 + 1.25 * size_in_mib(folder)
    )
    is_small = scorecard.at_most("MiB", peak_mib(command), 128)
    shutil.rmtree(tmp_path)
    assert is_quick and is_small
