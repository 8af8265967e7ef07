"""The targets for lm-eval runs, at full size: 14,000 documents in 57 tasks, and 100,000 in one."""

import pytest

from bench.commands import alone, verify
from bench.evidence import Evidence
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard
from large_fixtures.lm_eval_runs import SHAPES

pytestmark = pytest.mark.parametrize("shape", SHAPES)


def test_against_a_script(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.shape(shape)
    took = race(5, verify(folder), script=alone("mean_of_lines", folder)).medians()
    assert scorecard.at_most("times json.loads alone", took["ours"] / took["script"], 1.5)


def test_memory(shape: str, evidence: Evidence, scorecard: Scorecard) -> None:
    assert scorecard.at_most("MiB", peak_mib(verify(evidence.shape(shape))), 48)
