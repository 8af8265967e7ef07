"""The targets for Harbor jobs: a leaderboard's 445 trials and 10,000, and the costliest inputs."""

import shutil
from pathlib import Path

import pytest

from bench.commands import alone, verify
from bench.evidence import Evidence, size_in_mib
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard
from large_fixtures.harbor_extremes import REFUSED, VALID
from large_fixtures.harbor_jobs import write_job


@pytest.fixture(params=[445, 10_000])
def job(request: pytest.FixtureRequest, evidence: Evidence) -> Path:
    """It holds only the files that `verify` reads, so that hashing alone reads the same."""
    return evidence.harbor_job(request.param)


def test_against_hashing(job: Path, race: Race, scorecard: Scorecard) -> None:
    took = race(5, verify(job), sha256=alone("sha256", job)).medians()
    assert scorecard.at_most("times SHA-256 alone", took["ours"] / took["sha256"], 2.5)


def test_memory(job: Path, scorecard: Scorecard) -> None:
    assert scorecard.at_most("MiB", peak_mib(verify(job)), 48)


@pytest.mark.parametrize("name", VALID | REFUSED)
def test_extreme(name: str, race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    folder = write_job((VALID | REFUSED)[name](), tmp_path.resolve())
    command = verify(folder)
    if name in REFUSED:
        command = ["sh", "-c", '"$@" 2>&1 | grep -q "^error LIMIT_EXCEEDED"', "sh", *command]
    is_quick = scorecard.at_most("seconds", race(1, command).medians()["ours"], 2 + size_in_mib(folder) / 5)
    is_small = scorecard.at_most("MiB", peak_mib(command), 128)
    shutil.rmtree(tmp_path)
    assert is_quick and is_small
