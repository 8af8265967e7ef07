"""The targets for `table`: 50 models on 57 tasks, with 14,000 documents for each model.

That store takes about 1.5 GiB. `BOARD_DOCUMENTS=3500` makes it smaller, which makes the time target harder:
the number of paired tests stays the same.
"""

import os
from pathlib import Path

import pytest

from bench.commands import ours
from bench.evidence import Evidence
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard


@pytest.fixture
def board(evidence: Evidence) -> Path:
    return evidence.board(int(os.environ.get("BOARD_DOCUMENTS", "14000")))


def test_against_batch(board: Path, race: Race, scorecard: Scorecard) -> None:
    took = race(3, ours("table", board), batch=ours("batch", board)).medians()
    assert scorecard.at_most("times the time of batch", took["ours"] / took["batch"], 1.3)


def test_memory_with_every_report(board: Path, tmp_path: Path, scorecard: Scorecard) -> None:
    reports = [f"--{kind}={tmp_path / kind}" for kind in ("csv", "markdown", "html")]
    assert scorecard.at_most(
        "MiB, the largest process", peak_mib(ours("table", board, "--json", *reports)), 128
    )
