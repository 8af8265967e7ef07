"""What differs between two runs, besides their results."""

from __future__ import annotations

from collections.abc import Iterator

from stream_verify._core.cases import TEXT_DIGEST_BYTES
from stream_verify._core.runs import RunFacts, Scalar
from stream_verify._core.text import printable, quote, shorten
from stream_verify._policy.diff.records import SettingDiff
from stream_verify._runs.pairing import Pairing


def changed_settings(old: RunFacts, new: RunFacts) -> Iterator[SettingDiff]:
    # Without questions to go by, only these two can show that the same IDs stand for other cases.
    is_paired_by_id = len(old.cases) > 0 and not old.cases.questions
    kinds = {
        "task": "cases" if is_paired_by_id else "identity",
        "dataset": "cases" if is_paired_by_id and old.case_set == new.case_set else "identity",
        "grader": "grader",
    }
    for name, kind in kinds.items():
        if getattr(old, name) != getattr(new, name):
            yield SettingDiff(kind, name, getattr(old, name), getattr(new, name))
    for kind, before, after in zip(old.settings._fields, old.settings, new.settings, strict=True):
        for name in sorted(before.keys() | after.keys()):
            if before.get(name) != after.get(name):
                yield SettingDiff(kind, name, before.get(name), after.get(name))


def count_changed_prompts(old: RunFacts, new: RunFacts, pairing: Pairing) -> int:
    """Of the shared cases. A new run that records no prompts has not shown that they are the same."""
    before, after, size = old.cases.prompts, new.cases.prompts, TEXT_DIGEST_BYTES
    if not before:
        return 0
    return sum(
        before[a * size : (a + 1) * size] != after[b * size : (b + 1) * size]
        for a, b in zip(pairing.old, pairing.new, strict=True)
    )


def describe_change(change: SettingDiff) -> str:
    return f"{printable(shorten(change.name))} {describe_value(change.old)} → {describe_value(change.new)}"


def describe_value(value: Scalar | None) -> str:
    return "unset" if value is None else quote(value) if isinstance(value, str) else str(value).lower()
