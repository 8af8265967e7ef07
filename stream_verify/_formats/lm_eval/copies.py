"""Settings that a results file records twice."""

from __future__ import annotations

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from stream_verify._core.findings import Findings
from stream_verify._core.text import Pointer
from stream_verify._formats.lm_eval.results import Results


def check_copies(results: Results, findings: Findings) -> None:
    """L25: the two copies of a setting agree, where the file has both."""
    for path, copy, original, where in _copies(results):
        if None not in (copy, original) and copy != original:
            findings.error("CLAIM_MISMATCH", path, f"differs from {where}", recorded=copy, expected=original)


def _copies(results: Results) -> Iterator[tuple[Pointer, Any, Any, str]]:
    head = results.head
    for name, task in results.tasks.items():
        shots, copy = task.config["num_fewshot"], head["n-shot"].get(name)
        # A task whose examples are a fixed part of its prompt states their number in its metadata.
        if shots or copy != task.config["metadata"]["num_fewshot"]:
            yield ("n-shot", name), copy, shots, "the task's `num_fewshot`"
        for metric, copy in task.higher_is_better.items():
            declared = task.entries.get(metric, {}).get("higher_is_better")
            yield ("higher_is_better", name, metric), copy, declared, "the task's `metric_list`"
    for name in ("system_instruction", "chat_template"):
        if type(text := head[name]) is str:
            digest = sha256(text.encode()).hexdigest()
            yield (f"{name}_sha",), head[f"{name}_sha"], digest, f"the hash of `{name}`"
