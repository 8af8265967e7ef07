"""What a results file records twice: its tasks, and some settings."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._core.text import Pointer, name_some, quote
from stream_verify._formats.lm_eval.figures import ACCURACIES
from stream_verify._formats.lm_eval.results import ResultsFile


def check_copies(results: ResultsFile, findings: Findings) -> None:
    """L25: the two copies of a setting agree, where the file has both."""
    for path, copy, original, where in _copies(results):
        if None not in (copy, original) and copy != original:
            findings.error("CLAIM_MISMATCH", path, f"differs from {where}", recorded=copy, expected=original)


def check_no_task_is_gone(results: ResultsFile, findings: Findings) -> None:
    """A task that has counts, a hash or a place in a group also has a config (L1)."""
    head = results.head
    members = (member for members in results.groups.values() for member in members)
    # A member can also be a group, even an empty one. Only a task has counts and a hash.
    named = [member for member in members if member not in head["group_subtasks"]]
    named += *head["n-samples"], *head["task_hashes"]
    if gone := [quote(name) for name in dict.fromkeys(named) if name not in results.tasks]:
        message = f"lacks {name_some(gone)}, which the rest of the file names"
        findings.unproven("TASK_MISSING", ("configs",), message)


def _copies(results: ResultsFile) -> Iterator[tuple[Pointer, Any, Any, str]]:
    head = results.head
    for name, task in results.tasks.items():
        shots, copy = task.config["num_fewshot"], head["n-shot"].get(name)
        # A task whose examples are a fixed part of its prompt states their number in its metadata.
        if shots or copy != task.config["metadata"]["num_fewshot"]:
            yield ("n-shot", name), copy, shots, "the task's `num_fewshot`"
        for metric, copy in task.higher_is_better.items():
            declared = task.entries.get(metric, {}).get("higher_is_better")
            if declared is None and metric in ACCURACIES and task.is_scored_by_lm_eval(metric):
                yield ("higher_is_better", name, metric), copy, True, "lm-eval's default for that metric"
            yield ("higher_is_better", name, metric), copy, declared, "the task's `metric_list`"
        version = task.config["metadata"]["version"]
        if type(version) in (int, float):
            yield ("versions", name), head["versions"].get(name), version, "the task's `metadata`"
    for name in ("system_instruction", "chat_template"):
        if type(text := head[name]) is str:
            digest = sha256(text.encode()).hexdigest()
            yield (f"{name}_sha",), head[f"{name}_sha"], digest, f"the hash of `{name}`"
