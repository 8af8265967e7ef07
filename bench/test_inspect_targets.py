"""The targets for one Inspect log, at full size."""

from pathlib import Path

import pytest

from bench.commands import alone, verify
from bench.evidence import Evidence
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard
from large_fixtures.inspect_extremes import EXTREMES, sparse_scorers, write_extreme


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_against_inspect(suffix: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.inspect_log(suffix, samples=10_000)
    took = race(3, verify(folder), inspect=alone("inspect_recompute", folder)).medians()
    is_fast = scorecard.at_least("times Inspect's speed", took["inspect"] / took["ours"], 35)
    assert scorecard.at_most("MiB", peak_mib(verify(folder)), 40)
    assert is_fast


def test_many_samples(evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    whole, tenth = (verify(evidence.inspect_log(".eval", samples=count)) for count in (100_000, 10_000))
    took = race(3, whole, tenth=tenth).medians()
    is_linear = scorecard.at_most("times the time of a tenth", took["ours"] / took["tenth"], 11)
    assert scorecard.at_most("MiB", peak_mib(whole), 64)
    assert is_linear


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_one_large_sample(suffix: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    whole, eighth = (verify(evidence.inspect_log(suffix, samples=1, padding_mib=mib)) for mib in (2048, 256))
    took = race(3, whole, eighth=eighth).medians()
    is_linear = scorecard.at_most("times the time of an eighth", took["ours"] / took["eighth"], 9)
    assert scorecard.at_most("MiB", peak_mib(whole), 48)
    assert is_linear


def test_sparse_scorers(race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    whole = verify(write_extreme(sparse_scorers(2_000, 20_000), tmp_path / "whole.json"))
    tenth = verify(write_extreme(sparse_scorers(200, 2_000), tmp_path / "tenth.json"))
    took = race(3, whole, tenth=tenth).medians()
    assert scorecard.at_most("times the time of a tenth", took["ours"] / took["tenth"], 11)


@pytest.mark.parametrize("name", EXTREMES)
def test_costliest_log(name: str, race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    """Each ends in 128 MiB, and in a time that is in proportion to its size."""
    code, build = EXTREMES[name]
    path = write_extreme(build(), tmp_path / name)
    command = verify(path)
    if code:
        command = ["sh", "-c", f'"$@" 2>&1 | grep -q "^error {code}"', "sh", *command]
    allowed = 2 + path.stat().st_size / 2**20 / 5
    is_quick = scorecard.at_most("seconds", race(1, command).medians()["ours"], allowed)
    is_small = scorecard.at_most("MiB", peak_mib(command), 128)
    path.unlink()
    assert is_quick and is_small
