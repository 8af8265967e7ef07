"""Seeded simulations of the paired tests: false alarms, coverage and power.

`python -m bench.simulations` prints the whole grid, and exits 1 if a figure is out of bounds.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from operator import add
from random import Random
from typing import NamedTuple

from stream_verify._core.case_values import RunningSums
from stream_verify._runs import differences
from stream_verify._runs.differences import Differences
from stream_verify._runs.significance import PairedTest, paired_test

ALPHA = 0.05
TASKS = (1, 8, 57)
TRIALS = {6: 30_000, 10: 20_000, 30: 15_000, 100: 12_000, 1_000: 1_600, 10_000: 200}  # by number of cases

# Draws two runs of so many cases. The new one loses this share of what the old one would get right.
Model = Callable[[Random, int, float], Differences]


def shares(rng: Random, cases: int, loss: float, epochs: int = 1, shape: float = 1) -> Differences:
    """Each case has its own chance of passing. A small `shape` makes most of them certain."""
    chances = [rng.betavariate(shape, shape) for _ in range(cases)]
    old, new = (
        [
            sum(rng.random() < chance for _ in range(epochs)) / epochs * (rng.random() >= lost)
            for chance in chances
        ]
        for lost in (0, loss)
    )
    return differences.of_means(old, new)


def coins(rng: Random, cases: int, loss: float) -> Differences:
    old, new = ([float(rng.random() < chance) for _ in range(cases)] for chance in (0.5, 0.5 - loss / 2))
    return differences.of_means(old, new)


def skewed(rng: Random, cases: int, loss: float) -> Differences:
    old, new = ([rng.expovariate(2) * kept for _ in range(cases)] for kept in (1, 1 - loss))
    return differences.of_means(old, new)


def ratings(rng: Random, cases: int, loss: float) -> Differences:
    old, new = ([rng.randint(1, 5) - (rng.random() < lost / 2) for _ in range(cases)] for lost in (0, loss))
    return differences.of_means(old, new)


def passages(rng: Random, cases: int, loss: float, shape: float = 1, *, is_even: bool = True) -> Differences:
    """Half of √cases clusters, and at least 3. In each run, each cluster has its own chance of passing."""
    count = max(3, math.isqrt(cases) // 2)
    sizes = [1 / (1 if is_even else cluster + 1) for cluster in range(count)]
    clusters = [*range(count), *rng.choices(range(count), sizes, k=cases - count)]
    if is_even:
        clusters = [case % count for case in range(cases)]
    sides = []
    for kept in (1, 1 - loss):
        chances = [rng.betavariate(shape, shape) * kept for _ in range(count)]
        sides.append([float(rng.random() < chances[cluster]) for cluster in clusters])
    return differences.of_means(sides[0], sides[1], clusters)


def group(rng: Random, cases: int, loss: float) -> Differences:
    """The plain mean of a small task and a large one."""
    small = max(2, cases // 5)
    return differences.pooled((coins(rng, size, loss), 1) for size in (small, cases - small))


def _f1(sums: Mapping[Hashable, float]) -> float:
    return 2 * sums[0] / sums[1] if sums[1] else 0.0


def f1(rng: Random, cases: int, loss: float) -> Differences:
    golds, sides = [rng.random() < 0.5 for _ in range(cases)], []
    for right in (0.75, 0.75 - loss / 2):
        guesses = [gold == (rng.random() < right) for gold in golds]
        cells = [float(cell) for a, b in zip(golds, guesses, strict=True) for cell in (a and b, a + b)]
        sides.append(RunningSums(2, cells, enumerate, _f1))
    return differences.of_sums(sides[0], sides[1])


# In each, the true difference is -loss / 2.
MODELS: dict[str, Model] = {
    "0/1": coins,
    "0/1, few changes": partial(shares, shape=0.1),
    "2 epochs": partial(shares, epochs=2, shape=20),
    "5 epochs": partial(shares, epochs=5),
    "3 epochs, few changes": partial(shares, epochs=3, shape=0.05),
    "ratings": ratings,
    "skewed": skewed,
    "clusters": passages,
    "all-or-nothing clusters": partial(passages, shape=0.1),
    "uneven clusters": partial(passages, shape=0.3, is_even=False),
    "group": group,
    "F1": f1,
}


class Rate(NamedTuple):
    share: float
    error: float  # of the simulation itself


def tests_of(model: str, cases: int, trials: int, loss: float = 0) -> list[PairedTest]:
    rng = Random(f"{model} {cases} {loss}")
    return [paired_test(MODELS[model](rng, cases, loss)) for _ in range(trials)]


def false_alarms(tests: Sequence[PairedTest], tasks: int) -> Rate:
    """With no real change, Holm's method raises an alarm when some p-value is at most alpha / tasks."""
    each = sum(test.p_lower <= ALPHA / tasks for test in tests) / len(tests)
    return Rate(1 - (1 - each) ** tasks, tasks * math.sqrt(each / len(tests)))


def coverage(tests: Sequence[PairedTest], loss: float) -> float:
    intervals = (test.interval() for test in tests)
    return sum(low <= -loss / 2 <= high for low, high in intervals) / len(tests)


def power(model: str, cases: int, trials: int, loss: float) -> tuple[float, float]:
    """Ours, and that of the exact test, which tries every sign for each unit's difference."""
    rng, ours, exact = Random(f"{model} {cases}"), 0, 0
    for _ in range(trials):
        sample = MODELS[model](rng, cases, loss)
        ours += paired_test(sample).p_lower <= ALPHA
        exact += _exact_p_value(sample) <= ALPHA
    return ours / trials, exact / trials


def _exact_p_value(sample: Differences) -> float:
    """Each difference is rounded to a sixtieth of the largest, so that equal sums can be counted together."""
    weights = sample.weights or [1] * len(sample.values)
    totals = [value * weight for value, weight in zip(sample.values, weights, strict=True) if value]
    steps = [round(each * 60 / max(map(abs, totals))) for each in totals]
    ways = [1]  # for each sum of the differences that are given a plus sign
    for size in map(abs, steps):
        ways = list(map(add, ways + [0] * size, [0] * size + ways))
    return sum(ways[: sum(step for step in steps if step > 0) + 1]) / sum(ways)


def _row(model: str, cases: int, trials: int) -> tuple[str, bool]:
    """The figures, and whether each is within its bound or three of its own standard errors from it."""
    null, dropped = tests_of(model, cases, trials), tests_of(model, cases, min(trials // 2, 2_000), 0.3)
    # Each task's share of alpha needs enough trials to be met with a few times.
    alarms = {tasks: false_alarms(null, tasks) for tasks in TASKS if trials * ALPHA / tasks >= 10}
    most = ALPHA * (1 if all(test.is_exact for test in null) else 1.5)
    covered = min(coverage(null[:2_000], 0), coverage(dropped, 0.3))
    is_fine = all(rate.share - 3 * rate.error <= most for rate in alarms.values())
    is_fine &= covered + 3 * math.sqrt(ALPHA / len(dropped)) >= 1 - 1.5 * ALPHA
    figures = [f"{alarms[tasks].share:8.3f}" if tasks in alarms else " " * 8 for tasks in TASKS]
    figures.append(f"{covered:10.3f}")
    if cases <= 30 and model != "F1":  # It is no mean, so changing signs does not test it.
        ours, exact = power(model, cases, 1_000, 0.8)
        figures.append(f"{ours:7.2f}{exact:7.2f}")
        # On very few skewed values, Student's t is known to fall a little further behind.
        is_fine &= ours >= (0.9 if (model, cases) == ("skewed", 6) else 0.95) * exact - 0.01
    return f"{model:24}{cases:6}{trials:7}{''.join(figures)}", is_fine


def main() -> int:
    print(f"{'':38}false alarms, by tasks")
    print(f"{'model':24} cases trials{''.join(f'{tasks:8}' for tasks in TASKS)}  coverage  power  exact")
    failures = 0
    for model in MODELS:
        for cases, trials in TRIALS.items():
            line, is_fine = _row(model, cases, trials)
            print(line if is_fine else f"{line}  OUT OF BOUNDS", flush=True)
            failures += not is_fine
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
