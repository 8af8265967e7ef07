"""The targets for one handoff or record, at full size."""

import pytest

from bench.commands import alone, ours, peer, portable, verify
from bench.evidence import LARGE_SHAPES, VARIED_SHAPES, Evidence
from bench.measure import Race, peak_mib, seconds
from bench.scorecard import Scorecard

TIMES_THE_PEER = {"suite-wide": 12, "suite-dense": 25, "comparison-large": 25}
# Start-up and hashing take most of their time, so they need only be no slower than in an older release.
BOUND_BY_START_UP = ("evaluation-trace", "evaluation-numeric", "suite-deep", "suite-small")
NOISE = 1.05
CONDITIONS = ("--min-score=0", "--min-cases=1", "--min-attempts=1", "--strict")

each_shape = pytest.mark.parametrize("shape", LARGE_SHAPES)


@pytest.mark.parametrize("shape", TIMES_THE_PEER)
def test_against_the_peer(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.shape(shape)
    took = race(5, verify(folder), peer=peer(folder), sha256=alone("sha256", folder)).medians()
    is_fast = scorecard.at_least("times the peer's speed", took["peer"] / took["ours"], TIMES_THE_PEER[shape])
    assert is_fast or scorecard.at_most("times SHA-256 alone", took["ours"] / took["sha256"], 1.5)


@pytest.mark.parametrize("shape", [shape for shape in LARGE_SHAPES if shape != "suite-wide"])
def test_portable_against_the_peer(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.shape(shape)
    took = race(3, portable(folder), peer=peer(folder)).medians()
    assert scorecard.at_least("times the peer's speed", took["peer"] / took["ours"], 1)


@pytest.mark.parametrize("shape", BOUND_BY_START_UP)
def test_against_an_older_release(
    shape: str, older: str, evidence: Evidence, race: Race, scorecard: Scorecard
) -> None:
    """Noise only ever adds time, so the best round of each counts."""
    folder = evidence.shape(shape)
    times = race(21, verify(folder), older=[older, "verify", str(folder)])
    assert scorecard.at_most("times its time", min(times["ours"]) / min(times["older"]), NOISE)


@each_shape
def test_memory(shape: str, evidence: Evidence, scorecard: Scorecard) -> None:
    folder = evidence.shape(shape)
    bounds = {
        "--jobs 1": (verify(folder, "--jobs=1"), 32),
        "default": (verify(folder), 32 if shape in ("suite-dense", "comparison-large") else 36),
        "portable": (portable(folder), 96),
    }
    are_met = [
        scorecard.at_most(f"MiB, {name}", peak_mib(command), most) for name, (command, most) in bounds.items()
    ]
    assert all(are_met)
    seconds(["sh", "-c", 'ulimit -v 262144 && exec "$@"', "sh", *verify(folder)])


@pytest.mark.parametrize("shape", VARIED_SHAPES)
def test_few_values_repeat(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.shape(shape)
    took = race(1, verify(folder), peer=peer(folder)).medians()
    assert scorecard.at_most("MiB", peak_mib(verify(folder)), 128)
    assert scorecard.at_least("times the peer's speed", took["peer"] / took["ours"], 1)


@pytest.mark.parametrize("flags", [(), ("--json",), ("--csv",)], ids=["text", "json", "csv"])
def test_cases(flags: tuple[str, ...], evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.shape("suite-dense")
    took = race(5, ours("cases", folder, *flags), verify=verify(folder)).medians()
    assert scorecard.at_most("MiB", peak_mib(ours("cases", folder, *flags)), 48)
    assert scorecard.at_most("times the time of verify", took["ours"] / took["verify"], 4)


@each_shape
def test_variations(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    folder = evidence.shape(shape)
    took = race(
        11,
        verify(folder),
        conditions=verify(folder, *CONDITIONS),
        minified=verify(evidence.shape(shape, "--minified")),
        sorted_keys=verify(evidence.shape(shape, "--sorted-keys")),
    ).medians()
    bounds = {"conditions": 1.1, "minified": 1.5, "sorted_keys": 1.5}
    assert all([scorecard.at_most(name, took[name] / took["ours"], bounds[name]) for name in bounds])  # noqa: C419


@each_shape
def test_from_a_tenth(shape: str, evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    whole, tenth = verify(evidence.shape(shape)), verify(evidence.shape(shape, scale=0.1))
    took = race(5, whole, tenth=tenth).medians()
    assert scorecard.at_most("times the time", took["ours"] / took["tenth"], 11)
    if shape in ("evaluation-trace", "evaluation-numeric", "suite-deep"):
        assert scorecard.at_most("MiB more", peak_mib(whole) - peak_mib(tenth), 8)


def test_sealed_source(evidence: Evidence, race: Race, scorecard: Scorecard) -> None:
    record = evidence.sealed_record(source_mib=2048)
    took = race(5, ours("sealed", record), sha256=alone("sha256", record.parent)).medians()
    assert scorecard.at_most("MiB", peak_mib(ours("sealed", record)), 48)
    assert scorecard.at_most("times SHA-256 alone", took["ours"] / took["sha256"], 1.2)
