"""How a log's answers were judged and produced, as settings that are safe to show."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from stream_verify._core.runs import RunSettings, Scalar
from stream_verify._formats.inspect import records
from stream_verify._formats.inspect.declarations import Declarations, metric_name
from stream_verify._formats.inspect.header import Header
from stream_verify._runs.settings import safe_settings

# Text under these names is spelt out. Under any other it becomes a digest.
_SHOWN = frozenset(
    (
        *("location", "pattern", "grade_pattern", "stop_words", "reducer", "model", "model_role", "scorer"),
        *("key", "on_missing", "group_key", "cluster", "all", "metric", "epochs_reducer", "task_version"),
        *("solver", "limit", "stop_seqs", "reasoning_effort", "reasoning_summary", "effort", "verbosity"),
        *("split", "subset", "language", "tool_calls", *records.MODEL_ARGS, *records.CANDIDATE_CONFIG),
    )
)
# These change how a model is reached, and not what it answers.
_OF_TRANSPORT = re.compile(r".*(retries|timeout|connections|headers)|batch|cache|cache_prompt")
_GRADING_ROLE = re.compile(r"(?i)grad|judg|scor")


def settings_of(header: Header, declarations: Declarations) -> RunSettings:
    grader, candidate = _grader(header, declarations), _candidate(header)
    for role, used in header.eval["model_roles"].items():
        settings = grader if _GRADING_ROLE.search(role) else candidate
        settings |= _model(used, f"role.{role}.")
    return RunSettings(grader, {name: value for name, value in candidate.items() if name not in grader})


def _grader(header: Header, declarations: Declarations) -> dict[str, Scalar]:
    reducers = header.config["epochs_reducer"]
    is_mean = reducers in (None, ["mean"])
    settings = _safe(
        {
            "task_version": header.eval["task_version"],
            "score_on_error": header.config["score_on_error"] or None,
            "epochs_reducer": None if is_mean else reducers,
            "epochs": None if is_mean or not reducers else header.epochs,  # More of them raise a `max`.
        }
    )
    options = {result.scorer: result.members["params"] or {} for result in header.results}
    for name, scorer in declarations.scorers.items():
        options[name] = options.get(name, {}) | (scorer["options"] or {})
    for name, given in options.items():
        settings |= _safe(
            {"scorer": declarations.scorers[name]["name"] if name in declarations.scorers else name},
            f"{name}.",
        )
        settings |= _safe({key: value for key, value in given.items() if not _is_model(value)}, f"{name}.")
        for key in filter(lambda key: _is_model(given[key]), given):
            settings |= _model(given[key], f"{name}.{key}.")
    # A metric's name does not say what its arguments were.
    for result, key, claims in declarations.results:
        uses: Counter[str] = Counter()
        for (metric, _), claim in sorted({claim.call: claim for claim in claims if claim.is_quality}.items()):
            uses[metric] += 1
            name = metric_name(result.scorer, key, result.reducer, metric)
            settings |= _safe(
                claim.figure.params, f"{name}." if uses[metric] == 1 else f"{name}#{uses[metric]}."
            )
    return settings


def _candidate(header: Header) -> dict[str, Scalar]:
    spec, plan = header.eval, header.members["plan"]
    solvers = [step["solver"] or "" for step in plan["steps"]]
    settings = _generation((spec["model_generate_config"] or {}) | (plan["config"] or {}), "")
    settings |= _safe({name: header.config[name] for name in (*records.CANDIDATE_CONFIG, "limit")})
    settings |= _safe({"epochs": header.epochs, "solver": ", ".join(solvers) or None})
    settings |= _safe(spec["task_args"], "task_args.") | _safe(spec["model_args"], "model_args.")
    uses: Counter[str] = Counter()
    for name, step in zip(solvers, plan["steps"], strict=True):
        settings |= _safe(step["params"] or {}, f"{name}{uses[name] or ''}.")
        uses[name] += 1
    return settings


def _is_model(value: Any) -> bool:
    return type(value) is dict and type(value.get("model")) is str and type(value.get("config")) is dict


def _model(used: Any, prefix: str) -> dict[str, Scalar]:
    """A model's name and how it generates. Its address and arguments can hold credentials."""
    if type(used) is list:
        return {
            name: value
            for at, each in enumerate(used)
            if _is_model(each)
            for name, value in _model(each, f"{prefix}{at}.").items()
        }
    if not _is_model(used):
        return _safe({"model": used}, prefix)
    return _safe({"model": used["model"]}, prefix) | _generation(used["config"], prefix)


def _generation(config: Mapping[str, Any], prefix: str) -> dict[str, Scalar]:
    return _safe({name: value for name, value in config.items() if not _OF_TRANSPORT.fullmatch(name)}, prefix)


def _safe(values: Mapping[str, Any], prefix: str = "") -> dict[str, Scalar]:
    """An object could hold anything, whatever its name, so it is never spelt out."""
    shown = {name for name in _SHOWN.intersection(values) if not _holds_object(values[name])}
    return safe_settings(values, shown, prefix)


def _holds_object(value: Any) -> bool:
    return type(value) is dict or (type(value) is list and any(type(each) in (dict, list) for each in value))
