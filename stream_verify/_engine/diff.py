"""`diff`: verify two deliveries, and say how their runs differ."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from stream_verify._core.findings import DEFAULT_MAX_FINDINGS, UsageError
from stream_verify._core.records import CaseName
from stream_verify._core.result import Gate, Result, Verdict
from stream_verify._core.runs import DEFAULT_MAX_CASES, RunFacts, finite
from stream_verify._core.text import quote
from stream_verify._core.types import is_number
from stream_verify._core.version import VERSION
from stream_verify._engine.api import PathLike, request_from, verify_with
from stream_verify._io.opening import STDIN
from stream_verify._policy.run_diff import diff_runs, higher_is_better

SCHEMA_VERSION = "stream-verify.diff.v1"
_SCOPE = (
    "Verifies both deliveries, and compares their runs case by case. "
    "Does not show that the two were run under the same conditions."
)
_DROP_DIGITS = 12  # 0.8 - 0.7 is a little more than 0.1 in floating point.

_Pair = tuple[RunFacts | None, RunFacts | None]


class RunDiff(NamedTuple):
    """How a run differs between two deliveries."""

    name: str
    only_in: str | None
    changed: tuple[str, ...]
    shared: int
    dropped: int
    added: int
    regressed: int
    improved: int
    dropped_cases: tuple[CaseName, ...]
    added_cases: tuple[CaseName, ...]
    regressed_cases: tuple[CaseName, ...]
    improved_cases: tuple[CaseName, ...]
    old_score: float | None
    new_score: float | None
    mean_difference: float | None
    standard_error: float | None


@dataclass(frozen=True)
class DiffResult(Verdict):
    """How two deliveries differ. Its `path` is the new one's, and `findings` has those of both."""

    old: Result
    new: Result
    gates: tuple[Gate, ...] = field(repr=False, hash=False)
    _json: str = field(repr=False)

    @property
    def runs(self) -> tuple[RunDiff, ...]:
        """There are none unless both are verified."""
        return tuple(map(_run_diff_from_json, self.to_dict().get("runs", ())))

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = json.loads(self._json)
        return data


def _run_diff_from_json(run: dict[str, Any]) -> RunDiff:
    cases: dict[str, Any] = {
        name: tuple(CaseName(**case) for case in run[name]) for name in run if name.endswith("_cases")
    }
    return RunDiff(**run | cases)._replace(changed=tuple(run["changed"]))


class _Conditions(NamedTuple):
    require_no_regressions: bool
    require_same_cases: bool
    max_drop: float | None


def diff(
    old: PathLike | IO[bytes],
    new: PathLike | IO[bytes],
    *,
    require_no_regressions: bool = False,
    require_same_cases: bool = False,
    max_drop: float | None = None,
    allow_unchecked: bool = False,
    jobs: int | None = None,
    max_findings: int = DEFAULT_MAX_FINDINGS,
    max_cases: int = DEFAULT_MAX_CASES,
    follow_links: bool = False,
) -> DiffResult:
    """Verify `old` and `new`, each anything that `verify` takes, and compare their runs.

    Bad evidence gives a result that is not `ok`. Only a bad argument raises, with `ValueError`.
    """
    conditions = _Conditions(require_no_regressions, require_same_cases, max_drop)
    _check_arguments(old, new, conditions)
    values = {"allow_unchecked": allow_unchecked}
    request = request_from(values, None, None, jobs, max_findings, max_cases, follow_links)
    (before, old_facts), (after, new_facts) = verify_with(old, request), verify_with(new, request)

    if old_facts and new_facts:
        pairs = _pairs(old_facts.runs, new_facts.runs)
        runs = [diff_runs(*pair, max_cases) for pair in pairs]
        gates = [
            gate._replace(cases=() if gate.met else gate.cases[:max_cases])
            for gate in _judge(conditions, pairs, runs)
        ]
        verdict = {"verified": True, "runs": runs}
        exit_code = 0 if all(gate.met for gate in gates) else 1
    else:
        side, failed = ("new", after) if old_facts else ("old", before)
        verdict = {"verified": False, "error": f"{side}: {failed.to_dict()['error']}"}
        gates, exit_code = [], 2
    data = {
        "schema_version": SCHEMA_VERSION,
        **verdict,
        "exit_code": exit_code,
        "gates": [gate.to_dict() for gate in gates],
        "old": {"path": before.path, **before.to_dict()},
        "new": {"path": after.path, **after.to_dict()},
        "verifier": VERSION,
        "scope": _SCOPE,
    }
    findings, text = before.findings + after.findings, json.dumps(data, allow_nan=False)
    return DiffResult(after.path, exit_code < 2, exit_code, findings, before, after, tuple(gates), text)


def _check_arguments(old: object, new: object, conditions: _Conditions) -> None:
    if old == new and (old == STDIN or hasattr(old, "read")):
        raise UsageError("a stream can be read only once, so it cannot be both the old and the new delivery")
    *switches, max_drop = conditions
    if not all(isinstance(switch, bool) for switch in switches):
        raise UsageError("require_no_regressions and require_same_cases must be True or False")
    if max_drop is not None and not (is_number(max_drop) and max_drop >= 0):
        raise UsageError(f"max_drop must be a number, 0 or more, not {max_drop!r}")


def _pairs(old: tuple[RunFacts, ...], new: tuple[RunFacts, ...]) -> list[_Pair]:
    if len(old) == len(new) == 1:
        return [(old[0], new[0])]
    old_by_name, new_by_name = ({run.name: run for run in runs} for runs in (old, new))
    return [(old_by_name.get(name), new_by_name.get(name)) for name in old_by_name | new_by_name]


def _judge(conditions: _Conditions, pairs: list[_Pair], runs: list[dict[str, Any]]) -> Iterator[Gate]:
    if conditions.require_no_regressions and not any(run["shared"] for run in runs):
        yield Gate("require_no_regressions", None, 0, None, False, "no case is in both, so none was compared")
    for (old, new), run in zip(pairs, runs, strict=True):
        job = run["name"] if len(runs) > 1 else None
        unlike = _why_unlike(old, new)
        if conditions.require_no_regressions and run["shared"]:
            name = "require_no_regressions"
            yield (
                Gate(name, job, 0, None, False, unlike) if unlike else _none_of(["regressed"], name, job, run)
            )
        if conditions.require_same_cases:
            yield _none_of(["dropped", "added"], "require_same_cases", job, run)
        if conditions.max_drop is not None and old and not old.is_heading:
            if reason := _why_no_score("old", old) or _why_no_score("new", new) or unlike:
                yield Gate("max_drop", job, conditions.max_drop, None, False, reason)
            else:
                yield _max_drop(conditions.max_drop, job, run, higher_is_better=higher_is_better(old))


def _why_unlike(old: RunFacts | None, new: RunFacts | None) -> str | None:
    """The sender chooses which metric is the score, and could choose a kinder one."""
    if old and new and old.score_metric and new.score_metric and old.score_metric != new.score_metric:
        return f"the old score is {quote(old.score_metric)} and the new one is {quote(new.score_metric)}"
    return None


def _why_no_score(side: str, run: RunFacts | None) -> str | None:
    if run is None or run.score is None:
        return f"the {side} run has no score"
    return None if run.valid else f"the {side} run is not valid"


def _none_of(changes: list[str], name: str, job: str | None, run: dict[str, Any]) -> Gate:
    count = sum(run[change] for change in changes)
    return Gate(name, job, 0, count, count == 0, cases=_first_cases(changes, run))


def _max_drop(most: float, job: str | None, run: dict[str, Any], *, higher_is_better: bool) -> Gate:
    old, new = run["old_score"], run["new_score"]
    drop = round(old - new if higher_is_better else new - old, _DROP_DIGITS)
    return Gate("max_drop", job, most, finite(drop), drop <= most, cases=_first_cases(["regressed"], run))


def _first_cases(changes: list[str], run: dict[str, Any]) -> tuple[CaseName, ...]:
    return tuple(CaseName(**case) for change in changes for case in run[f"{change}_cases"])
