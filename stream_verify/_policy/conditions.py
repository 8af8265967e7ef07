"""Each condition, defined once for the flags, the policy file and the library."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stream_verify._core.findings import UsageError
from stream_verify._core.text import brief_json, nearest_hint, quote
from stream_verify._core.types import BOOLEAN, FRACTION, TEXT, Type, is_number, one_of
from stream_verify._core.urls import hide_secrets
from stream_verify._formats import all_kinds
from stream_verify._policy import judges


class Syntax(NamedTuple):
    """How a condition's value is written."""

    type: Type
    metavar: str = ""
    from_text: Callable[[str], Any] = str
    normalize: Callable[[Any], Any] = lambda value: value


SWITCH = Syntax(BOOLEAN)
NAMES = Syntax(
    Type("a list of names", lambda value: type(value) in (list, tuple) and all(map(TEXT.holds, value))),
    "NAME",
    normalize=lambda names: tuple(dict.fromkeys(names)),
)
BOUNDS = Syntax(
    Type(
        "metric names, each with a number",
        lambda value: (
            isinstance(value, Mapping) and all(TEXT.holds(k) and is_number(value[k]) for k in value)
        ),
    ),
    "NAME=X",
    normalize=dict,
)
# These three are too long for a flag, and say something even when they are empty.
_SHARES = Syntax(
    Type(
        "metric names, each with a share from 0 to 1",
        lambda value: BOUNDS.type.holds(value) and all(map(FRACTION.holds, value.values())),
    ),
    normalize=dict,
)
_MEMBERS = Syntax(NAMES.type, normalize=sorted)
_SETTINGS = Syntax(
    Type(
        "names of settings, each with a string, a number or a Boolean",
        lambda value: (
            isinstance(value, Mapping)
            and all(type(key) is str and isinstance(value[key], str | int | float) for key in value)
        ),
    ),
    normalize=dict,
)
_SCORE = Syntax(FRACTION, "X", float)
_COUNT = Syntax(Type("an integer, 1 or more", lambda value: type(value) is int and value >= 1), "N", int)
_KIND = Syntax(one_of(*all_kinds()), "KIND")
_HEX = Type(
    "64 hex digits", lambda value: type(value) is str and bool(re.fullmatch("[0-9a-fA-F]{64}", value))
)
_DIGEST = Syntax(_HEX, "DIGEST", normalize=str.lower)
_NAME = Syntax(TEXT, "NAME", normalize=hide_secrets)  # as the names in a run are
_DIGEST_OR_NAME = Syntax(
    TEXT, "TEXT", normalize=lambda text: text.lower() if _HEX.holds(text) else hide_secrets(text)
)


class Condition(NamedTuple):
    name: str
    syntax: Syntax
    help: str
    judge: judges.Judge
    applies_to_jobs: bool = True
    applies_to_every_kind: bool = True  # If not, each `Kind` that it applies to names it.

    @property
    def kinds(self) -> list[str]:
        kinds = all_kinds().values()
        return [kind.name for kind in kinds if self.applies_to_every_kind or self.name in kind.conditions]

    @property
    def flag(self) -> str | None:
        """None for one that only a policy and the library take."""
        return None if self.syntax in (_SHARES, _MEMBERS, _SETTINGS) else "--" + self.name.replace("_", "-")

    @property
    def label(self) -> str:
        return self.flag or self.name

    @property
    def is_expectation(self) -> bool:
        """It asks "is this the evidence I meant?", not "is it good enough?"."""
        return self.name.startswith("expect_")


# fmt: off
CONDITIONS = {condition.name: condition for condition in (
    Condition("require_accepted", SWITCH, "the sender's own gates accepted every job of the suite",
              judges.each_run("accepted", blames_cases=True), applies_to_every_kind=False),
    Condition("require_resolved", SWITCH, "every case passed in every attempt",
              judges.each_run("resolved", blames_cases=True)),
    Condition("min_score", _SCORE, "the score, or mean score, is at least X",
              judges.score),
    Condition("min_resolution_rate", _SCORE, "every case passed in at least this share of the attempts",
              judges.each_run("resolution_rate", at_least=True, blames_cases=True)),
    Condition("min_metric", BOUNDS, "that metric, as recomputed, is at least X (repeatable)",
              judges.metrics(at_least=True)),
    Condition("max_metric", BOUNDS, "that metric, as recomputed, is at most X (repeatable)",
              judges.metrics(at_least=False)),
    Condition("max_unscored", _SCORE, "at most this share is unscored; figures then count as recorded",
              judges.unscored),
    Condition("max_unscored_in", _SHARES, "at most this share is unscored in that metric",
              judges.unscored_in),
    Condition("min_cases", _COUNT, "at least N cases have a score",
              judges.each_run("cases_scored", at_least=True)),
    Condition("min_attempts", _COUNT, "there are at least N distinct assessed attempts",
              judges.attempts),
    Condition("require_dimension", NAMES, "every check of that name passed in every attempt (repeatable)",
              judges.dimensions),
    Condition("require_no_regressions", SWITCH, "the comparison has no regressions",
              judges.no_regressions, applies_to_jobs=False, applies_to_every_kind=False),
    Condition("strict", SWITCH, "there is no warning",
              judges.whole_handoff("warning_count", is_zero=True), applies_to_jobs=False),
    Condition("allow_unchecked", SWITCH, "only warn if no metric can be recomputed, or one is unexplained",
              judges.nothing, applies_to_jobs=False),
    Condition("lower_is_better", NAMES, "set that metric's direction; * is any text (repeatable)",
              judges.nothing),
    Condition("higher_is_better", NAMES, "the same, for the other direction",
              judges.nothing),
    Condition("expect_kind", _KIND, ", ".join(all_kinds()),
              judges.whole_handoff("facts.kind"), applies_to_jobs=False),
    Condition("expect_task", _NAME, "each run's task",
              judges.each_run("task")),
    Condition("expect_candidate", _DIGEST_OR_NAME, "each run's candidate: its digest, or the model",
              judges.each_run("candidate")),
    Condition("expect_baseline", _DIGEST, "the candidate of a comparison's baseline",
              judges.fact_of_kind, applies_to_jobs=False, applies_to_every_kind=False),
    Condition("expect_grader", _DIGEST_OR_NAME, "each run's grader: its digest, or the scorers",
              judges.each_run("grader")),
    Condition("expect_cases", _DIGEST_OR_NAME, "each run's dataset, as the sender declares it",
              judges.each_run("dataset")),
    Condition("expect_case_set", _DIGEST, "each run's case_set, which we compute from its cases",
              judges.each_run("case_set")),
    Condition("expect_question_set", _DIGEST, "each run's question_set: its questions and targets",
              judges.each_run("question_set")),
    Condition("expect_members", _MEMBERS, "the tasks of each group",
              judges.members),
    Condition("expect_grader_settings", _SETTINGS, "all the settings of each run's grader",
              judges.settings("grader", allows_more=False)),
    Condition("expect_settings", _SETTINGS, "some of the settings of each run's candidate",
              judges.settings("candidate", allows_more=True)),
    Condition("expect_manifest", _DIGEST, "the SHA-256 of the suite's manifest",
              judges.fact_of_kind, applies_to_jobs=False, applies_to_every_kind=False),
    Condition("expect_fingerprint", _DIGEST, "the fingerprint of the whole handoff",
              judges.whole_handoff("fingerprint"), applies_to_jobs=False),
)}
# fmt: on


def checked_values(values: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """The conditions that `values` turns on, in the table's order."""
    checked = {}
    for name, value in values.items():
        if name not in CONDITIONS:
            raise UsageError(
                f"{where}{quote(str(name))} is not a condition{nearest_hint(str(name), CONDITIONS)}"
            )
        syntax = CONDITIONS[name].syntax
        if syntax.type is NAMES.type and isinstance(value, str):
            value = [value]
        if value is None:
            continue
        if not syntax.type.holds(value):
            raise UsageError(f"{where}{name} must be {syntax.type.description}, not {brief_json(value)}")
        checked[name] = syntax.normalize(value)
    return {
        name: checked[name]
        for name in CONDITIONS
        if name in checked and (_is_on(checked[name]) or not CONDITIONS[name].flag)
    }


def _is_on(value: Any) -> bool:
    return value is not False and value not in ((), {})
