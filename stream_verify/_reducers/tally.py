"""The totals of one evaluation's cases."""

from stream_verify._model import limits
from stream_verify._model.findings import Refusal
from stream_verify._reducers.outcome import CheckNames, add_up


class Tally:
    def __init__(self, file: str) -> None:
        self._file = file
        self._name_characters = 0
        self.cases = 0
        self.assessed_cases = 0
        self.passed_cases = 0
        self.seconds = 0.0
        self.first_case_with: dict[str, int] = {}
        self.total: dict[str, int] = {}
        self.assessed: dict[str, int] = {}
        self.passed: dict[str, int] = {}

    def add(self, names: CheckNames, outcomes: list[tuple[int, int]], first_index: int) -> None:
        """Cases that have the same checks: each packed outcome, and how often it occurs."""
        cases = sum(times for _, times in outcomes)
        assessed, passed, checks_passed = add_up(outcomes, len(names))
        self.cases += cases
        self.assessed_cases += assessed
        self.passed_cases += passed
        for name, passes in zip(names, checks_passed, strict=True):
            if name not in self.first_case_with:
                self._meet(name, first_index)
            self.total[name] += cases
            self.assessed[name] += assessed
            self.passed[name] += passes

    def _meet(self, name: str, index: int) -> None:
        self.first_case_with[name] = index
        self.total[name] = self.assessed[name] = self.passed[name] = 0
        self._name_characters += len(name)
        if (
            len(self.first_case_with) > limits.CHECK_NAMES
            or self._name_characters > limits.CHECK_NAME_CHARACTERS
        ):
            limit = (
                f"{limits.CHECK_NAMES:,} check names, or {limits.CHECK_NAME_CHARACTERS:,} characters of them"
            )
            raise Refusal(
                "LIMIT_EXCEEDED", self._file, f"is past the limit of {limit}", ("cases", index, "checks")
            )

    @property
    def unpassed(self) -> dict[str, int]:
        return {name: total - self.passed[name] for name, total in self.total.items()}
