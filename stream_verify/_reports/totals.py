"""What a batch comes to. It keeps a few examples of each failure, not the results."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from stream_verify._core.findings import one_line
from stream_verify._core.result import Result, Verified
from stream_verify._core.text import count_of, printable, shorten
from stream_verify._formats import FORMATS
from stream_verify._reports.wording import causes, is_benchmark

_EXAMPLES = 10
_OUTCOMES = _SCORED, _RESOLVED, _UNRESOLVED, _UNDECIDED, _INVALID, _WITHOUT_RUNS = (
    "scored by metrics",
    "with every case passed",
    "with not every case passed",
    "with no case that passes or fails",
    "NOT VALID",
    "whose runs are counted on other lines",
)
_FAILURES = _NOT_VERIFIED, _NOT_CHECKED, _NOT_JUDGED, _SHORT = (
    "not verified",
    "not checked",
    "that conditions cannot judge",
    "short of your conditions",
)
_NOTES_NAMED = {"HANDOFF_NEW", "HANDOFF_NOT_COMPARED"}.union(*(format.notes_in_totals for format in FORMATS))


class Section(NamedTuple):
    title: str
    examples: list[str]


class _Tally:
    """How many handoffs there are under each heading, and a few of them."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}

    def add(self, heading: str, example: str) -> None:
        self.counts[heading] += 1
        # The first by name, so that the report does not depend on which worker was quicker.
        self._examples[heading] = sorted([*self._examples.get(heading, ()), example])[:_EXAMPLES]

    def sections(self) -> list[Section]:
        """The commonest first."""
        ranked = sorted(self.counts.items(), key=lambda item: (-item[1], item[0]))
        return [_section(printable(heading), self._examples[heading], count) for heading, count in ranked]


class Totals:
    def __init__(self) -> None:
        self.exit_codes: Counter[int] = Counter()
        self.passed_over: Counter[str] = Counter()  # files that are not evidence, by suffix
        self.skipped: dict[str, str] = {}  # why each copy of evidence was not verified, by its path
        self.is_audit = False  # It was compared with earlier results.
        self._outcomes: Counter[str] = Counter()  # of verified handoffs
        self._reused = 0
        self._warned = 0
        self._failures: Counter[str] = Counter()
        self._causes, self._warnings, self._notes = _Tally(), _Tally(), _Tally()
        self._first_with: dict[bytes, str] = {}
        self._twins: dict[bytes, list[str]] = {}

    def add(self, result: Result, *, is_reused: bool) -> None:
        path = printable(result.path)
        self.exit_codes[result.exit_code] += 1
        self._reused += is_reused
        warnings = {item.code: item for item in reversed(result.findings) if item.severity == "warning"}
        self._warned += bool(warnings)
        for cause, detail in causes(result).items():
            self._causes.add(cause, _placed(path, detail))
        for code, warning in warnings.items():
            self._warnings.add(f"Warning {code}", _placed(path, one_line(warning)))
        for note in result.findings:
            # A set repeats what is noted of its parts, which are named by their own lines.
            if note.severity == "note" and note.code in _NOTES_NAMED and result.path.endswith(note.file):
                self._notes.add(note.code, f"{path}: {note.message}")
        if not result.ok:
            self._failures[_failure_of(result)] += 1
        if result.evidence:
            self._outcomes[_outcome_of(result, result.evidence)] += 1
            fingerprint = bytes.fromhex(result.evidence.fingerprint)
            if fingerprint in self._first_with:
                self._twins.setdefault(fingerprint, [self._first_with[fingerprint]]).append(path)
            else:
                self._first_with[fingerprint] = path

    @property
    def exit_code(self) -> int:
        return max(self.exit_codes, default=2)

    def headline(self) -> str:
        """What follows PASS or FAIL."""
        handoffs = count_of(self.exit_codes.total(), "handoff")
        if self._failures:
            how = ", ".join(f"{self._failures[what]:,} {what}" for what in _FAILURES if self._failures[what])
            verdict = f"{self._failures.total():,} of {handoffs} failed: {how}"
        else:
            verdict = f"{self._outcomes.total():,} of {handoffs} verified"
        others = ((self._warned, "with warnings"), (self._reused, "reused"))
        return verdict + "".join(f"; {count:,} {what}" for count, what in others if count)

    def notes(self) -> list[str]:
        counts = ", ".join(f"{self._outcomes[what]:,} {what}" for what in _OUTCOMES if self._outcomes[what])
        notes = (counts and f"Outcomes: {counts}", self._audit_note(), self._passed_over_note())
        return list(filter(None, notes))

    def notes_on_the_search(self) -> list[str]:
        """What no result says."""
        skipped = (f"{title}: {'; '.join(examples)}" for title, examples in self._skipped_sections())
        return list(filter(None, (self._passed_over_note(), *skipped)))

    def _audit_note(self) -> str:
        """So that an audit which found nothing does not look like one that was forgotten."""
        found = self._causes.counts + self._notes.counts
        counts = [f"{found[f'HANDOFF_{what.upper()}']:,} {what}" for what in ("changed", "missing", "new")]
        if uncompared := found["HANDOFF_NOT_COMPARED"]:
            counts.append(f"{uncompared:,} that could not be compared")
        return f"Since the earlier results: {', '.join(counts)}" if self.is_audit else ""

    def _passed_over_note(self) -> str:
        """With the commonest suffixes, by which a receiver can notice evidence under an unknown name."""
        suffixes = sorted(self.passed_over.items(), key=lambda item: (-item[1], item[0]))
        shown = [
            f"{count:,} {printable(shorten(suffix)) or 'with no suffix'}"
            for suffix, count in suffixes[:_EXAMPLES]
        ]
        kinds = ", ".join(shown + ["..."] * (len(suffixes) > _EXAMPLES))
        files = count_of(self.passed_over.total(), "file")
        return f"{files} passed over as not being evidence: {kinds}" if suffixes else ""

    def sections(self) -> list[Section]:
        """Failures by cause, warnings, notes, what was skipped, and handoffs that share a fingerprint."""
        sections = [
            *self._causes.sections(),
            *self._warnings.sections(),
            *self._notes.sections(),
            *self._skipped_sections(),
        ]
        for fingerprint, paths in sorted(self._twins.items())[:_EXAMPLES]:
            sections.append(_section(f"Same fingerprint {fingerprint.hex()[:16]}", sorted(paths), len(paths)))
        if len(self._twins) > _EXAMPLES:
            sections.append(Section(f"{len(self._twins) - _EXAMPLES:,} more fingerprints are shared", []))
        return sections

    def _skipped_sections(self) -> list[Section]:
        examples = sorted(f"{printable(path)}: {reason}" for path, reason in self.skipped.items())
        return [_section("Skipped", examples, len(examples))] if examples else []


def _placed(path: str, line: str) -> str:
    """A line that starts with the handoff's own file need not name it twice."""
    file = path.rpartition("/")[2]
    return path + line[len(file) :] if line.startswith((f"{file}:", f"{file} /")) else f"{path}: {line}"


def _failure_of(result: Result) -> str:
    if result.verified:
        return _SHORT if result.exit_code == 1 else _NOT_JUDGED
    is_unchecked = causes(result).keys() == {"NOTHING_CHECKED"}
    return _NOT_CHECKED if is_unchecked else _NOT_VERIFIED


def _outcome_of(result: Result, evidence: Verified) -> str:
    if not result.runs:
        return _WITHOUT_RUNS
    if not evidence.records_valid:
        return _INVALID
    if all(run.cases_passed is None for run in result.runs):
        return _UNDECIDED
    if is_benchmark(result.runs):
        return _SCORED
    return _RESOLVED if evidence.fully_resolved else _UNRESOLVED


def _section(name: str, examples: list[str], count: int) -> Section:
    more = [f"and {count - _EXAMPLES:,} more"] if count > _EXAMPLES else []
    return Section(f"{name}: {count_of(count, 'handoff')}", examples[:_EXAMPLES] + more)
