"""The targets for archives and batches."""

import shlex
from pathlib import Path

import pytest

from bench.commands import Command, ours, peer, verify
from bench.evidence import Evidence
from bench.measure import Race, peak_mib
from bench.scorecard import Scorecard


def batch(root: Path, *flags: str) -> Command:
    return ours("batch", root, "--json", *flags)


def one_after_another(*commands: Command) -> Command:
    return ["sh", "-ec", "\n".join(map(shlex.join, commands))]


@pytest.fixture
def pile(evidence: Evidence) -> Path:
    """2,000 small handoffs."""
    return evidence.shape("small-handoffs")


def test_against_a_process_each(pile: Path, race: Race, scorecard: Scorecard) -> None:
    handoffs = sorted(pile.iterdir())
    took = race(3, batch(pile), peer=one_after_another(*map(peer, handoffs[:100]))).medians()
    assert scorecard.at_least("times the rate", (len(handoffs) / took["ours"]) / (100 / took["peer"]), 30)


def test_two_workers(pile: Path, race: Race, scorecard: Scorecard) -> None:
    took = race(7, batch(pile, "--jobs=2"), one=batch(pile, "--jobs=1")).medians()
    assert scorecard.at_most("MiB, the largest process", peak_mib(batch(pile, "--jobs=2")), 48)
    assert scorecard.at_least("times one worker's rate", took["one"] / took["ours"], 1.6)


def test_in_one_zip(pile: Path, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    took = race(5, batch(evidence.zipped(pile)), folders=batch(pile)).medians()
    assert scorecard.at_most("times the folders' time", took["ours"] / took["folders"], 2)


def test_ten_times_as_many(pile: Path, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    many = batch(evidence.shape("small-handoffs", scale=10))
    took = race(3, many, tenth=batch(pile)).medians()
    assert scorecard.at_most("MiB more", peak_mib(many) - peak_mib(batch(pile)), 16)
    assert scorecard.at_most("times the time", took["ours"] / took["tenth"], 11)


def test_zipped_suite(evidence: Evidence, race: Race, scorecard: Scorecard, tmp_path: Path) -> None:
    archive = evidence.zipped(evidence.shape("suite-wide"))
    unzip = ["unzip", "-q", "-o", str(archive), "-d", str(tmp_path)]
    took = race(3, verify(archive), peer=one_after_another(unzip, peer(tmp_path))).medians()
    assert scorecard.at_most("MiB", peak_mib(verify(archive)), 64)
    assert scorecard.at_least("times unzip and the peer", took["peer"] / took["ours"], 4)
