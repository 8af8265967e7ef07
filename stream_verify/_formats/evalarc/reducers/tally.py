"""The totals of one evaluation's cases."""

from collections.abc import Callable
from typing import NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._formats.evalarc.reducers.outcome import CheckNames, add_up


class Tally(NamedTuple):
    cases: int
    assessed_cases: int
    passed_cases: int
    seconds: float
    # By check name:
    first_case_with: dict[str, int]
    total: dict[str, int]
    assessed: dict[str, int]
    passed: dict[str, int]

    @property
    def unpassed(self) -> dict[str, int]:
        return {name: total - self.passed[name] for name, total in self.total.items()}


# The check names that some cases share, and those cases' outcomes, end to end.
Group = tuple[CheckNames, bytearray]


class TallyBuilder:
    def __init__(self, file: str, on_new_group: Callable[[int], None]) -> None:
        self.groups: dict[CheckNames, Group] = {}
        self.seconds = 0.0
        self._file = file
        self._on_new_group = on_new_group
        self._names: dict[str, str] = {}  # so that all groups share one copy of each
        self._name_characters = 0
        self._first_case_with: dict[str, int] = {}

    def new_group(self, names: CheckNames, first_index: int) -> Group:
        self._on_new_group(len(names))
        names = tuple([self._names.get(name) or self._meet(name, first_index) for name in names])
        group = self.groups[names] = (names, bytearray())
        return group

    def _meet(self, name: str, index: int) -> str:
        if name not in self._names:
            self._names[name] = name
            self._first_case_with[name] = index
            self._name_characters += len(name)
        if len(self._names) > limits.CHECK_NAMES or self._name_characters > limits.CHECK_NAME_CHARACTERS:
            limit = (
                f"{limits.CHECK_NAMES:,} check names, or {limits.CHECK_NAME_CHARACTERS:,} characters of them"
            )
            raise EvidenceError(
                "LIMIT_EXCEEDED", self._file, f"is past the limit of {limit}", ("cases", index, "checks")
            )
        return name

    def finish(self) -> Tally:
        total, assessed, passed = (dict.fromkeys(self._names, 0) for _ in range(3))
        cases = assessed_cases = passed_cases = 0
        while self.groups:
            _, (names, outcomes) = self.groups.popitem()
            size, group_assessed, group_passed, checks_passed = add_up(outcomes, len(names))
            cases += size
            assessed_cases += group_assessed
            passed_cases += group_passed
            for name, passes in zip(names, checks_passed, strict=True):
                total[name] += size
                assessed[name] += group_assessed
                passed[name] += passes
        self.groups.clear()  # An emptied dict keeps its table until then.
        return Tally(
            cases, assessed_cases, passed_cases, self.seconds, self._first_case_with, total, assessed, passed
        )
