"""The conditions as keyword arguments. Only type checkers import this."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from stream_verify._core.runs import Scalar


class Conditions(TypedDict, total=False):
    """The names of `CONDITIONS`, and the type of each."""

    min_score: float | None
    min_resolution_rate: float | None
    min_metric: Mapping[str, float] | None
    max_metric: Mapping[str, float] | None
    max_unscored: float | None
    max_unscored_in: Mapping[str, float] | None
    min_cases: int | None
    min_attempts: int | None
    require_dimension: Sequence[str] | None
    require_no_regressions: bool
    strict: bool
    allow_unchecked: bool
    lower_is_better: Sequence[str] | None
    higher_is_better: Sequence[str] | None
    expect_kind: str | None
    expect_task: str | None
    expect_candidate: str | None
    expect_baseline: str | None
    expect_grader: str | None
    expect_cases: str | None
    expect_case_set: str | None
    expect_question_set: str | None
    expect_members: Sequence[str] | None
    expect_grader_settings: Mapping[str, Scalar] | None
    expect_settings: Mapping[str, Scalar] | None
    expect_manifest: str | None
    expect_fingerprint: str | None
