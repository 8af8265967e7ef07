"""What a batch comes to. It keeps a few examples of each failure, not the results."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from stream_verify._core.result import Result
from stream_verify._core.text import count_of, printable, shorten
from stream_verify._reports.wording import causes

_EXAMPLES = 10
_OUTCOMES = _RESOLVED, _UNRESOLVED, _UNDECIDED, _INVALID = (
    "with every case passed",
    "with not every case passed",
    "with no case that passes or fails",
    "NOT VALID",
)


class Group(NamedTuple):
    title: str
    examples: list[str]


class Totals:
    def __init__(self) -> None:
        self.exit_codes: Counter[int] = Counter()
        self.passed_over: Counter[str] = Counter()  # files that are not evidence, by suffix
        self.is_audit = False  # It was compared with earlier results.
        self._outcomes: Counter[str] = Counter()  # of verified handoffs
        self._reused = 0
        self._warned = 0
        self._failures: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}
        self._first_with: dict[bytes, str] = {}
        self._twins: dict[bytes, list[str]] = {}

    def add(self, result: Result, *, is_reused: bool) -> None:
        path = printable(result.path)
        self.exit_codes[result.exit_code] += 1
        self._reused += is_reused
        self._warned += any(finding.severity == "warning" for finding in result.findings)
        news = {item.code: item.message for item in result.findings if item.code == "HANDOFF_NEW"}
        for cause, detail in (causes(result) | news).items():
            self._failures[cause] += 1
            # The first by name, so that the report does not depend on which worker was quicker.
            self._examples[cause] = sorted([*self._examples.get(cause, ()), f"{path}: {detail}"])[:_EXAMPLES]
        if result.evidence:
            outcome = _RESOLVED if result.evidence.fully_resolved else _UNRESOLVED
            if result.runs and all(run.cases_passed is None for run in result.runs):
                outcome = _UNDECIDED
            self._outcomes[outcome if result.evidence.records_valid else _INVALID] += 1
            fingerprint = bytes.fromhex(result.evidence.fingerprint)
            if fingerprint in self._first_with:
                self._twins.setdefault(fingerprint, [self._first_with[fingerprint]]).append(path)
            else:
                self._first_with[fingerprint] = path

    @property
    def exit_code(self) -> int:
        return max(self.exit_codes, default=2)

    def headline(self) -> str:
        verified = self._outcomes.total()
        parts = (
            (self.exit_codes[1], "short of your conditions"),
            (self.exit_codes[2] - (self.exit_codes.total() - verified), "that conditions cannot judge"),
            (self._warned, "with warnings"),
            (self._reused, "reused"),
        )
        others = "".join(f"; {count:,} {what}" for count, what in parts if count)
        return f"{verified:,} of {count_of(self.exit_codes.total(), 'handoff')} verified{others}"

    def notes(self) -> list[str]:
        counts = ", ".join(f"{self._outcomes[what]:,} {what}" for what in _OUTCOMES if self._outcomes[what])
        notes = (counts and f"Outcomes: {counts}", self._audit_note(), self.passed_over_note())
        return list(filter(None, notes))

    def _audit_note(self) -> str:
        """So that an audit which found nothing does not look like one that was forgotten."""
        counts = (
            f"{self._failures[f'HANDOFF_{what.upper()}']:,} {what}" for what in ("changed", "missing", "new")
        )
        return f"Since the earlier results: {', '.join(counts)}" if self.is_audit else ""

    def passed_over_note(self) -> str:
        """With the commonest suffixes, by which a receiver can notice evidence under an unknown name."""
        suffixes = sorted(self.passed_over.items(), key=lambda item: (-item[1], item[0]))
        shown = [
            f"{count:,} {printable(shorten(suffix)) or 'with no suffix'}"
            for suffix, count in suffixes[:_EXAMPLES]
        ]
        kinds = ", ".join(shown + ["..."] * (len(suffixes) > _EXAMPLES))
        files = count_of(self.passed_over.total(), "file")
        return f"{files} passed over as not being evidence: {kinds}" if suffixes else ""

    def groups(self) -> list[Group]:
        """Failures by cause, the commonest first; then handoffs that share a fingerprint."""
        groups = [
            _group(printable(cause), self._examples[cause], count)
            for cause, count in sorted(self._failures.items(), key=lambda item: (-item[1], item[0]))
        ]
        for fingerprint, paths in sorted(self._twins.items())[:_EXAMPLES]:
            groups.append(_group(f"Same fingerprint {fingerprint.hex()[:16]}", sorted(paths), len(paths)))
        if len(self._twins) > _EXAMPLES:
            groups.append(Group(f"{len(self._twins) - _EXAMPLES:,} more fingerprints are shared", []))
        return groups


def _group(name: str, examples: list[str], count: int) -> Group:
    more = [f"and {count - _EXAMPLES:,} more"] if count > _EXAMPLES else []
    return Group(f"{name}: {count_of(count, 'handoff')}", examples[:_EXAMPLES] + more)
