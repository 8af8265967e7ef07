"""Runs that belong to no format, and their comparison."""

import math
from typing import NamedTuple

from stream_verify._core.runs import AGREES, NOT_CHECKED, MetricFacts, RunSettings
from stream_verify._policy.diff.gates import judge
from stream_verify._policy.diff.options import checked_options
from stream_verify._policy.diff.runs import diff_runs, pair_runs
from stream_verify._runs.builder import RunBuilder, question_digest, text_digest
from stream_verify._runs.judging import group_run
from stream_verify._runs.statistics import mean

GATES = [
    {"require_no_significant_drop": True},
    {"max_plausible_drop": 1},
    {"max_drop": 0},
    {"require_no_regressions": True},
]


class Scored(NamedTuple):
    """A metric: a digit or "-" (unscored) for each attempt, or numbers; and arguments of `values`."""

    numbers: object
    direction: str | None = "higher"
    options: dict | None = None
    recorded: float | None = None  # It was not checked, and this is its figure.


def made(
    metrics,
    *,
    name="task",
    ids=None,
    questions=None,
    prompt="",
    epochs=1,
    missing=0,
    grader=(),
    candidate=(),
    **more,
):
    """`metrics` are by name, or else one called `acc`. Questions are numbered like the cases unless given."""
    metrics = metrics if isinstance(metrics, dict) else {"acc": metrics}
    metrics = {key: each if isinstance(each, Scored) else Scored(each) for key, each in metrics.items()}
    rows = range(len(next(iter(metrics.values())).numbers))
    ids = ids or range(len(rows) // epochs)
    builder, digests = RunBuilder(), {}
    if questions is not False:
        asked = [str((questions or ids)[row // epochs]).encode() for row in rows]
        digests["questions"] = b"".join(map(question_digest, asked))
        digests["prompts"] = b"".join(text_digest(prompt.encode() + each) for each in asked)
    builder.add_attempts([ids[row // epochs] for row in rows], [row % epochs for row in rows], **digests)
    builder.planned_attempts, builder.missing_cases = epochs, missing
    facts = [_metric(builder, key, each) for key, each in metrics.items()]
    identity = {"task": name, "created_at": None, "candidate": "model", "grader": "g", "dataset": "d"} | more
    return builder.finish(facts, name=name, settings=RunSettings(dict(grader), dict(candidate)), **identity)


def _metric(builder, name, scored):
    if scored.recorded is not None:
        return MetricFacts(name, scored.recorded, None, NOT_CHECKED, "own code", direction=scored.direction)
    numbers = [math.nan if each == "-" else float(each) for each in scored.numbers]
    options = scored.options or {}
    sums = options.get("sums")
    values = builder.values(name, range(len(numbers)), None if sums else numbers, **options)
    figure = values.sums.overall() if sums else (values.aggregate or mean)(values.values)
    return MetricFacts(name, figure, figure, AGREES, direction=scored.direction, values=values)


def grouped(*tasks, name="all", outside=(), by_size=True):
    """The group of these tasks, the tasks, and some that are `outside` it."""
    parts = {task.name: len(task.cases) if by_size else 1 for task in tasks}
    figure = sum((task.score or 0) * parts[task.name] for task in tasks) / sum(parts.values())
    metric = MetricFacts("acc", figure, figure, AGREES, direction="higher", parts=parts)
    identity = dict.fromkeys(("created_at", "candidate", "grader", "dataset"))
    return [group_run([metric], tasks, name=name, task=name, **identity), *tasks, *outside]


class Judged(NamedTuple):
    runs: list
    gates: list

    @property
    def met(self):
        assert self.gates
        return all(gate.met for gate in self.gates)

    @property
    def why(self):
        return " | ".join(gate.reason or "" for gate in self.gates if not gate.met)

    @property
    def metric(self):
        return self.runs[0].metrics[0]


def compare(old, new, max_cases=10, **values):
    """Each side is a run, a list of runs, or the values of one metric."""
    sides = [
        each if isinstance(each, list) else [made(each) if isinstance(each, str | dict | tuple) else each]
        for each in (old, new)
    ]
    options, pairs = checked_options(values), pair_runs(*sides)
    runs = diff_runs(pairs, options, max_cases)
    return Judged(runs, list(judge(options, pairs, runs)))
