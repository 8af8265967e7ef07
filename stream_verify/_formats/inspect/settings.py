"""How a log's answers were judged and produced, as settings that are safe to show."""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from typing import Any

from stream_verify._core.runs import RunSettings, Scalar
from stream_verify._formats.inspect import records
from stream_verify._formats.inspect.declarations import Declarations, metric_name, numbered, unqualified
from stream_verify._formats.inspect.header import Header
from stream_verify._formats.inspect.values import CONTAINERS, listed
from stream_verify._runs.settings import safe_settings
from stream_verify._scan.record import Record

# Text under these names is spelt out. Under any other it becomes a digest.
_SHOWN = frozenset(
    (
        *("location", "pattern", "grade_pattern", "stop_words", "reducer", "model", "model_role", "scorer"),
        *("epochs_reducer", "task_version", "solver", "limit", "split", "subset", "language", "tool_calls"),
        *("stop_seqs", "reasoning_effort", "reasoning_summary", "effort", "verbosity"),
        *records.MODEL_ARGS,
        *records.CANDIDATE_CONFIG,
    )
)
_SHOWN_OF_BUILT_IN_METRICS = frozenset(("key", "on_missing", "group_key", "cluster", "all"))
# These change how a model is reached, and not what it answers.
_OF_TRANSPORT = re.compile(r".*(retries|timeout|connections|headers)|batch|cache|cache_prompt")
_MODEL_GRADED = ("model_graded_qa", "model_graded_fact")


def settings_of(header: Header, declarations: Declarations) -> RunSettings:
    grader, candidate = _grader(header, declarations), _candidate(header)
    return RunSettings(grader, {name: value for name, value in candidate.items() if name not in grader})


def _grader(header: Header, declarations: Declarations) -> dict[str, Scalar]:
    reducers = header.config["epochs_reducer"]
    settings = _safe({"task_version": header.eval["task_version"]})
    if header.config["score_on_error"]:
        settings["score_on_error"] = True
    if reducers not in (None, ["mean"]):  # With a reducer such as `max`, more epochs give a higher score.
        settings |= _safe({"epochs_reducer": reducers, "epochs": header.epochs if reducers else None})
    for result in header.results:
        settings |= _safe({"scorer": result.scorer} | (result.members["params"] or {}), f"{result.scorer}.")
    for name, scorer in declarations.scorers.items():
        settings |= _safe({"scorer": scorer["name"]} | _options(scorer, header.eval), f"{name}.")
    # A scorer can call the model of any role, and a log does not say which it calls.
    settings |= _safe(header.eval["model_roles"], "role.", header.eval["model_roles"])
    # A metric's name does not say what its arguments were.
    for result, key, claims in declarations.results:
        by_call = {claim.call: claim for claim in claims if claim.is_quality}
        calls = sorted(by_call)
        for metric, call in zip(numbered(name for name, _ in calls), calls, strict=True):
            claim, name = by_call[call], metric_name(result.scorer, key, result.reducer, metric)
            shown = _SHOWN_OF_BUILT_IN_METRICS if claim.formula else ()
            settings |= _safe(claim.figure.params, f"{name}.", shown)
    return settings


def _options(scorer: Record, spec: Record) -> dict[str, Any]:
    """A model-graded scorer that is given no model asks the candidate, which is then a part of the grader."""
    options = scorer["options"] or {}
    is_self_graded = _asks_the_candidate({"name": scorer["name"], "params": options}, spec["model_roles"])
    return options | {"model": options.get("model") or spec["model"]} if is_self_graded else options


def _asks_the_candidate(scorer: Any, roles: Container[str]) -> bool:
    """Also through a scorer among its arguments, as in `multi_scorer`."""
    if type(scorer) is not dict or type(params := scorer.get("params")) is not dict:
        return False
    if unqualified(str(scorer.get("name"))) in _MODEL_GRADED:
        return not params.get("model") and str(params.get("model_role", "grader")) not in roles
    return any(_asks_the_candidate(each, roles) for value in params.values() for each in listed(value))


def _candidate(header: Header) -> dict[str, Scalar]:
    spec, plan = header.eval, header.members["plan"]
    solvers = [step["solver"] or "" for step in plan["steps"]]
    settings = _safe(_generation((spec["model_generate_config"] or {}) | (plan["config"] or {})))
    settings |= _safe({name: header.config[name] for name in (*records.CANDIDATE_CONFIG, "limit")})
    settings |= _safe({"epochs": header.epochs, "solver": ", ".join(solvers) or None})
    settings |= _safe(spec["task_args"], "task_args.") | _safe(spec["model_args"], "model_args.")
    for name, step in zip(numbered(solvers), plan["steps"], strict=True):
        settings |= _safe(step["params"] or {}, f"{name}.")
    return settings


def _generation(config: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in config.items() if not _OF_TRANSPORT.fullmatch(name)}


def _safe(values: Mapping[str, Any], prefix: str = "", shown: Container[str] = _SHOWN) -> dict[str, Scalar]:
    """An object could hold anything, so it is never spelt out. Of a model, only its name and how it
    generates are taken: its address and arguments can hold credentials."""
    settings: dict[str, Scalar] = {}
    for name, value in sorted(values.items()):
        parts = listed(value)
        if parts and all(map(_is_model, parts)):
            for index, model in enumerate(parts):
                label = f"{prefix}{name}{index or ''}"
                settings |= safe_settings({"": model["model"]}, {""}, label)
                settings |= safe_settings(_generation(model["config"]), _SHOWN, f"{label}.")
        else:
            is_flat = CONTAINERS.isdisjoint(map(type, parts))
            settings |= safe_settings({name: value}, shown if is_flat else (), prefix)
    return settings


def _is_model(value: Any) -> bool:
    return type(value) is dict and type(value.get("model")) is str and type(value.get("config")) is dict
