"""The targets for one Inspect log, at full size."""

import pytest

from bench.commands import alone, verify
from bench.evidence import Evidence
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_against_inspect(suffix: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.inspect_log(suffix, samples=10_000)
    took = race(3, verify(folder), inspect=alone("inspect_recompute", folder)).medians()
    is_fast = scorecard.at_least("times Inspect's speed", took["inspect"] / took["ours"], 25)
    assert scorecard.at_most("MiB", peak_mib(verify(folder)), 48)
    assert is_fast


def test_many_samples(evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    whole, tenth = (verify(evidence.inspect_log(".eval", samples=count)) for count in (100_000, 10_000))
    took = race(3, whole, tenth=tenth).medians()
    is_linear = scorecard.at_most("times the time of a tenth", took["ours"] / took["tenth"], 11)
    assert scorecard.at_most("MiB", peak_mib(whole), 96)
    assert is_linear


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_one_large_sample(suffix: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    whole, eighth = (verify(evidence.inspect_log(suffix, samples=1, padding_mib=mib)) for mib in (2048, 256))
    took = race(3, whole, eighth=eighth).medians()
    is_linear = scorecard.at_most("times the time of an eighth", took["ours"] / took["eighth"], 9)
    assert scorecard.at_most("MiB", peak_mib(whole), 48)
    assert is_linear
