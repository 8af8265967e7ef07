"""A task's settings: how its answers were judged, and how they were produced."""

from __future__ import annotations

import re
from typing import Any

from stream_verify._core.runs import RunSettings
from stream_verify._formats.lm_eval.results import SEEDS, ResultsFile
from stream_verify._formats.lm_eval.tasks import PROMPT_SETTINGS, Task, function_name
from stream_verify._runs.settings import HIDDEN, safe_settings

# Any other text is shown as a digest. A template or a function's source can hold a question or a key.
_SHOWN = {
    *("output_type", "version", "aggregation", "direction", "regexes_to_ignore", "step", "regex_pattern"),
    *("fallback", "until", "target_delimiter", "fewshot_delimiter"),
    *("test_split", "validation_split", "fewshot_split"),
}


def settings_of(task: Task, results: ResultsFile) -> RunSettings:
    grader = _safe({name: task.config[name] for name in ("output_type", "doc_to_choice", "process_results")})
    if task.config["process_results"] is None and not task.has_builtin_scoring:
        grader["scored_by_class"] = True
    grader |= _safe({"version": task.config["metadata"]["version"]})
    for metric in dict.fromkeys([*task.entries, *(claim.metric for claim in task.claims)]):
        options = dict(task.entries.get(metric, {}))
        source, aggregation, _ = (
            options.pop(key, None) for key in ("metric", "aggregation", "higher_is_better")
        )
        options |= {"aggregation": task.aggregation(metric), "direction": task.direction(metric)}
        options |= {"source": _source(source), "aggregation_source": _source(aggregation)}
        grader |= _safe(options, f"metric.{metric}.")
    for name, steps in task.filters.items():
        for place, step in enumerate(steps, 1):
            options = step | {"step": function_name(step.get("function")) or step.get("function")}
            grader |= _safe(options | {"function": _source(step.get("function"))}, f"filter.{name}.{place}.")

    head = results.head
    candidate = _safe({name: task.config[name] for name in PROMPT_SETTINGS})
    candidate |= _safe(task.config["generation_kwargs"], "generation.")
    candidate |= _safe({name: head["config"][name] for name in ("limit", *SEEDS)})
    candidate |= _safe({name: head[name] or None for name in ("system_instruction", "chat_template")})
    if head["chat_template"]:  # Without one it has no effect, and its default has changed between releases.
        candidate |= _safe({"fewshot_as_multiturn": head["fewshot_as_multiturn"]})
    return RunSettings(grader, candidate)


def _source(value: Any) -> Any:
    return value if function_name(value) else None


def _safe(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A function that Python printed has no source, and its address in memory differs from run to run."""
    steady = {
        name: re.sub(r" at 0x[0-9a-fA-F]+>", f" {HIDDEN}>", value) if type(value) is str else value
        for name, value in values.items()
    }
    return safe_settings(steady, _SHOWN, prefix)
