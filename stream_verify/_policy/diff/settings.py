"""What differs between two runs, besides their results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from stream_verify._core.cases import TEXT_DIGEST_BYTES
from stream_verify._core.runs import RunFacts, Scalar
from stream_verify._core.text import describe_setting, printable, shorten
from stream_verify._core.urls import hide_secrets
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
    yield from _changes("grader", old.settings.grader, new.settings.grader)
    yield from _changes("grader", old.cases.check_weights(), new.cases.check_weights(), "weight.")
    yield from _changes("candidate", old.settings.candidate, new.settings.candidate)


def _changes(
    kind: str, old: Mapping[str, Scalar], new: Mapping[str, Scalar], prefix: str = ""
) -> Iterator[SettingDiff]:
    for name in sorted(old.keys() | new.keys()) if old != new else ():
        if old.get(name) != new.get(name):
            yield SettingDiff(kind, hide_secrets(prefix + name), old.get(name), new.get(name))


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
    old, new = describe_setting(change.old), describe_setting(change.new)
    return f"{printable(shorten(change.name))} {old} → {new}"
