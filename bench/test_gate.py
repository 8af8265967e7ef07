"""Fail when throughput or memory gets worse."""

from pathlib import Path

import pytest
import tomli

from bench.commands import alone, peer, verify
from bench.evidence import LARGE_SHAPES, Evidence
from bench.measure import Race, Times, peak_mib
from bench.scorecard import Scorecard

FLOORS = tomli.loads(Path(__file__).with_name("floors.toml").read_text())

each_shape = pytest.mark.parametrize("shape", LARGE_SHAPES)


def speed(times: Times) -> float:
    """Noise only ever adds time, so the best round counts. Hashing is taken off because CPUs differ
    fivefold in it, and it cannot be tuned away."""
    best = {name: min(seconds) for name, seconds in times.items()}
    return best["peer"] / max(best["ours"] - best["sha256"], 0.001)


@each_shape
def test_throughput(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder, floor = evidence.shape(shape, scale=FLOORS["scale"]), FLOORS["shapes"][shape]["speed"]
    commands = {"ours": verify(folder), "peer": peer(folder), "sha256": alone("sha256", folder)}
    times = race(3, **commands)
    if speed(times) < floor:  # A slow spell of the machine passes; a slowdown stays.
        times.add_rounds(commands, 4)
    assert scorecard.at_least("speed", speed(times), floor)


@each_shape
def test_memory(shape: str, evidence: Evidence, scorecard: Scorecard) -> None:
    folder = evidence.shape(shape, scale=FLOORS["scale"])
    ratio = peak_mib(verify(folder, "--jobs=2")) / peak_mib(alone("sha256", folder))
    assert scorecard.at_most("memory", ratio, FLOORS["shapes"][shape]["memory"])


def test_lm_eval(evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder, bounds = evidence.shape("lm-eval-many-tasks"), FLOORS["lm-eval"]
    times = race(5, verify(folder), script=alone("mean_of_lines", folder), sha256=alone("sha256", folder))
    best = {name: min(seconds) for name, seconds in times.items()}
    assert scorecard.at_most("time", (best["ours"] - best["sha256"]) / best["script"], bounds["time"])
    ratio = peak_mib(verify(folder, "--jobs=2")) / peak_mib(alone("sha256", folder))
    assert scorecard.at_most("memory", ratio, bounds["memory"])


def test_inspect_log(evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    """Inspect is too slow to install and run here, so the peer is Python that only loads each member."""
    folder, floors = evidence.inspect_log(".eval", samples=10_000), FLOORS["shapes"]["inspect-log"]
    commands = {"ours": verify(folder), "peer": alone("zip_loads", folder), "sha256": alone("sha256", folder)}
    times = race(3, **commands)
    if speed(times) < floors["speed"]:
        times.add_rounds(commands, 4)
    assert scorecard.at_least("speed", speed(times), floors["speed"])
    ratio = peak_mib(verify(folder, "--jobs=2")) / peak_mib(alone("sha256", folder))
    assert scorecard.at_most("memory", ratio, floors["memory"])
