"""Fail when throughput or memory gets worse."""

from collections.abc import Callable
from pathlib import Path

import pytest
import tomli

from bench.commands import Command, alone, peer, verify
from bench.evidence import LARGE_SHAPES, Evidence
from bench.measure import Race, Times, peak_mib
from bench.scorecard import Scorecard

FLOORS = tomli.loads(Path(__file__).with_name("floors.toml").read_text())

# The other formats' own tools are too slow to install and run here. So each is held against a step of
# alone.py, which only loads the same files.
_OTHER_FORMATS: dict[str, tuple[Callable[[Evidence], Path], str]] = {
    "inspect-eval": (lambda evidence: evidence.inspect_log(".eval", samples=10_000), "zip_loads"),
    "inspect-json": (lambda evidence: evidence.inspect_log(".json", samples=10_000), "orjson_loads"),
    "lm-eval": (lambda evidence: evidence.shape("lm-eval-many-tasks"), "mean_of_lines"),
    "harbor": (lambda evidence: evidence.harbor_job(trials=2_000), "orjson_loads"),
}

pytestmark = pytest.mark.parametrize("shape", [*LARGE_SHAPES, *_OTHER_FORMATS])


def folder_and_peer(shape: str, evidence: Evidence) -> tuple[Path, Command]:
    if shape in _OTHER_FORMATS:
        build, step = _OTHER_FORMATS[shape]
        folder = build(evidence)
        return folder, alone(step, folder)
    folder = evidence.shape(shape, scale=FLOORS["scale"])
    return folder, peer(folder)


def speed(times: Times) -> float:
    """Noise only ever adds time, so the best round counts. Hashing is taken off because CPUs differ
    fivefold in it, and it cannot be tuned away."""
    best = {name: min(seconds) for name, seconds in times.items()}
    return best["peer"] / max(best["ours"] - best["sha256"], 0.001)


def test_throughput(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    (folder, its_peer), floor = folder_and_peer(shape, evidence), FLOORS["shapes"][shape]["speed"]
    commands = {"ours": verify(folder), "peer": its_peer, "sha256": alone("sha256", folder)}
    times = race(3, **commands)
    if speed(times) < floor:  # A slow spell of the machine passes; a slowdown stays.
        times.add_rounds(commands, 4)
    assert scorecard.at_least("speed", speed(times), floor)


def test_memory(shape: str, evidence: Evidence, scorecard: Scorecard) -> None:
    folder, _ = folder_and_peer(shape, evidence)
    ratio = peak_mib(verify(folder, "--jobs=2")) / peak_mib(alone("sha256", folder))
    assert scorecard.at_most("memory", ratio, FLOORS["shapes"][shape]["memory"])
