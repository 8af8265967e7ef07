"""The Harbor jobs that cost the most time or memory for their size, at and past the format's limits."""

import random
from collections.abc import Callable
from typing import Any

from large_fixtures.harbor_jobs import Files, Job, Trial, scored_trials

_PASS = {"reward": 1.0}


def _job(trials: list[Trial], **options: Any) -> Files:
    return Job(random.Random(0), **options).files(trials)


def _edited(trials: list[Trial], ending: str, edit: Callable[[Any], object]) -> Files:
    """`edit` changes each document whose path has that ending, the job's own as `/result.json` and so on."""
    for path, value in _job(trials):
        if ending in (f"/{path}", f"*/{path.partition('/')[2]}"):
            edit(value)
        yield path, value


def _tasks(count: int) -> list[Trial]:
    return [Trial(f"task-{number}", _PASS) for number in range(count)]


def _own_reward_names(count: int) -> Files:
    """Each metric then has a value for every trial."""
    return _job([Trial(f"task-{number}", {f"test-{number}": 1.0}) for number in range(count)])


def _own_settings(count: int) -> Files:
    numbers = iter(range(10**6))

    def override(result: Any) -> None:
        result["config"]["environment"] |= {f"override_{'x' * 150}{next(numbers)}": 1 for _ in range(32)}

    return _edited(_tasks(count), "*/result.json", override)


def _entry(summary: Any) -> Any:
    return next(iter(summary["stats"]["evals"].values()))


VALID: dict[str, Callable[[], Files]] = {
    "own-reward-names": lambda: _own_reward_names(1_730),
    "own-settings": lambda: _own_settings(990),
    "one-task": lambda: _job(scored_trials(only=[0, 1] * 1_900)),
    "many-runs": lambda: _job([Trial("task", _PASS, model=f"model-{number}") for number in range(990)]),
    "many-steps": lambda: _job([Trial("task", _PASS, steps=[_PASS] * 1_000)]),
    "long-trajectory": lambda: _edited(
        _tasks(1), "*/agent/trajectory.json", lambda value: value.update(steps=[{"a": [[]] * 50}] * 20_000)
    ),
    "many-failed-tests": lambda: _edited(
        _tasks(3),
        "*/verifier/ctrf.json",
        lambda report: report["results"].update(tests=[{"status": "failed"}] * 100_000),
    ),
    "large-settings": lambda: _job(_tasks(3), settings={"agent": {"kwargs": {"lists": [[]] * 100_000}}}),
    "repeated-metrics": lambda: _edited(
        _tasks(500), "/result.json", lambda summary: _entry(summary).update(metrics=[{"mean": 1}] * 100_000)
    ),
}
REFUSED: dict[str, Callable[[], Files]] = {  # each with LIMIT_EXCEEDED
    "too-many-values": lambda: _own_reward_names(1_740),
    "too-many-settings": lambda: _own_settings(1_001),
    "too-many-trials": lambda: _edited(_tasks(1), "/result.json", lambda s: s.update(n_total_trials=100_001)),
    "lists-in-place-of-names": lambda: _edited(
        _tasks(1), "/result.json", lambda s: _entry(s).update(reward_stats={"reward": {"1": [[]] * 10**6}})
    ),
}
