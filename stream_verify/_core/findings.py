"""Findings, and the one log that rules add them to."""

from __future__ import annotations

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from stream_verify._core import limits
from stream_verify._core.text import Pointer, brief_json, json_pointer, printable
from stream_verify._core.urls import hide_secrets, without_secrets

DEFAULT_MAX_FINDINGS = 50
_VALUES = ("recorded", "expected")
# What text calls `recorded` and `expected`, where those words would mislead
_LABELS = {"RECEIPT_CHANGED": ("SHA-256 now", "in the receipt"), "NOT_EXPECTED": ("found", "you expected")}


class Blank(Enum):
    MISSING = "a member that is not there"
    UNKNOWN = "a value that cannot be recomputed, because of a fault that is already reported"


MISSING: Any = Blank.MISSING
UNKNOWN: Any = Blank.UNKNOWN


@dataclass(frozen=True)
class Finding:
    """One thing that is wrong or worth knowing, and where it is."""

    code: str
    severity: str
    file: str
    pointer: str
    message: str
    line: int | None = None
    count: int = 1
    # Held as JSON text, so that they cannot be changed and so that null differs from absent.
    _recorded: str | None = field(default=None, repr=False)
    _expected: str | None = field(default=None, repr=False)

    @property
    def recorded(self) -> Any:
        return json.loads(self._recorded or "null")

    @property
    def expected(self) -> Any:
        return json.loads(self._expected or "null")

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = {
            "code": self.code,
            "severity": self.severity,
            "file": self.file,
            "pointer": self.pointer,
            "message": self.message,
        }
        if self._recorded is not None:
            data["recorded"] = self.recorded
        if self._expected is not None:
            data["expected"] = self.expected
        if self.line is not None:
            data["line"] = self.line
        if self.count > 1:
            data["count"] = self.count
        return data


def make_finding(
    code: str,
    file: str,
    message: str,
    path: Pointer = (),
    *,
    severity: str = "error",
    recorded: Any = MISSING,
    expected: Any = MISSING,
    line: int | None = None,
    count: int = 1,
) -> Finding:
    values = (None if isinstance(value, Blank) else brief_json(value) for value in (recorded, expected))
    file, message = hide_secrets(without_secrets(file)), printable(hide_secrets(message))
    return Finding(code, severity, file, json_pointer(path), message, line, count, *values)


def finding_from_json(data: Mapping[str, Any]) -> Finding:
    values: dict[str, Any] = {f"_{name}": json.dumps(data[name]) for name in _VALUES if name in data}
    return Finding(**{name: value for name, value in data.items() if name not in _VALUES} | values)


def place_of(finding: Finding) -> str:
    line = "" if finding.line is None else f":{finding.line}"
    return printable(f"{finding.file}{line} {finding.pointer}".strip())


def values_of(finding: Finding) -> str:
    texts = zip(_LABELS.get(finding.code, _VALUES), (finding._recorded, finding._expected), strict=True)
    shown = (f"{label} {json.dumps(json.loads(text), ensure_ascii=False)}" for label, text in texts if text)
    return printable(", ".join(shown))


def one_line(finding: Finding) -> str:
    place, values = place_of(finding), values_of(finding)
    return (f"{place}: " if place else "") + printable(finding.message) + (f" ({values})" if values else "")


class EvidenceError(Exception):
    """An error finding that ends the work on a file, or on the whole handoff."""

    def __init__(self, code: str, file: str, message: str, path: Pointer = (), **details: Any) -> None:
        self.finding = make_finding(code, file, message, path, **details)
        super().__init__(one_line(self.finding))


class TooManyErrors(Exception):
    """Ends the search for errors at `limits.ERRORS`. Faulty evidence can hold millions."""


class UsageError(ValueError):
    """The caller's own input is wrong: an argument, a policy or a receipt."""


def read_failure(file: str, error: OSError) -> EvidenceError:
    return EvidenceError("READ_FAILED", file, f"cannot be read: {error.strerror or error}")


def write_failure(file: str, error: OSError) -> EvidenceError:
    return EvidenceError("WRITE_FAILED", file, f"cannot be written: {error.strerror or error}")


def past_limit(limit: str, file: str = "", path: Pointer = ()) -> EvidenceError:
    return EvidenceError("LIMIT_EXCEEDED", file, f"is past the limit of {limit}", path)


def refuse_past(limit: int, count: int, what: str, file: str = "", path: Pointer = ()) -> None:
    if count > limit:
        raise past_limit(f"{limit:,} {what}", file, path)


def crash_finding(error: Exception) -> Finding:
    """The finding that says why an exception stopped a check."""
    if isinstance(error, EvidenceError):
        return error.finding
    if isinstance(error, TooManyErrors):
        message = f"stopped after {limits.ERRORS:,} errors, so there may be more"
        return make_finding("SEARCH_STOPPED", "", message, severity="note")
    if isinstance(error, UsageError):
        return make_finding("USAGE", "", str(error))
    if isinstance(error, OSError):
        return read_failure(str(error.filename or ""), error).finding
    if isinstance(error, MemoryError):
        return make_finding("OUT_OF_MEMORY", "", "ran out of memory")
    return make_finding("INTERNAL_ERROR", "", f"internal error: {type(error).__name__}: {error}")


class _Remarks:
    """The warnings and notes of one handoff."""

    def __init__(self) -> None:
        self.kept: dict[tuple[str, ...], Finding] = {}
        self.kept_of_code: Counter[str] = Counter()
        self.dropped = self.warning_count = 0

    def add(self, remark: Finding) -> None:
        self.warning_count += remark.count * (remark.severity == "warning")
        # The same member of each case, in the same file of each attempt, is one place.
        place = remark.file.rpartition("/")[2], re.sub(r"/\d+", "/", remark.pointer)
        key = remark.code, remark.severity, remark.message, *place
        if first := self.kept.get(key):
            self.kept[key] = replace(first, count=first.count + remark.count)
        elif self.kept_of_code[remark.code] < limits.WARNINGS_OF_ONE_CODE:
            self.kept_of_code[remark.code] += 1
            self.kept[key] = remark
        else:
            self.dropped += 1


class Findings:
    """The log of one handoff, or the view of it that one part of the work writes through.

    An error is counted at once in its view and in every view around it, and that count never falls.
    So no error can be lost. A warning or note that repeats is counted in the first one.
    """

    def __init__(
        self, file: str = "", keep: int = DEFAULT_MAX_FINDINGS, outer: Findings | None = None
    ) -> None:
        self.file = file
        self.keep = keep  # how many are shown
        self.error_count = 0
        self._outer = outer
        self._errors: list[Finding] = []
        self._withdrawn: list[Finding] = []
        self._remarks: _Remarks = outer._remarks if outer else _Remarks()
        self.allows_unchecked: bool = outer.allows_unchecked if outer else False

    def about(self, file: str) -> Findings:
        """A view for one file or step, which can tell whether that part has errors."""
        return Findings(file, self.keep, self)

    def error(
        self, code: str, path: Pointer, message: str, *, file: str | None = None, **details: Any
    ) -> None:
        self._add_or_stop(make_finding(code, file or self.file, message, path, **details))

    def warn(
        self, code: str, path: Pointer, message: str, *, file: str | None = None, **details: Any
    ) -> None:
        self.add(make_finding(code, file or self.file, message, path, severity="warning", **details))

    def unproven(self, code: str, path: Pointer, message: str, **details: Any) -> None:
        """Something that honest evidence can have too: an error, or a warning under `--allow-unchecked`."""
        (self.warn if self.allows_unchecked else self.error)(code, path, message, **details)

    def note(self, code: str, file: str, message: str) -> None:
        self.add(make_finding(code, file, message, severity="note"))

    def add(self, finding: Finding) -> None:
        if finding.severity == "error":
            for view in self._outwards():
                view.error_count += 1
                view._errors.append(finding)
        else:
            self._remarks.add(finding)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """An `EvidenceError` ends the block and is logged, so that the work on other files goes on."""
        try:
            yield
        except EvidenceError as error:
            error.__traceback__ = None  # From Python 3.12 it is a cycle, which would keep the file's data.
            self._add_or_stop(replace(error.finding, file=error.finding.file or self.file))

    def withdraw(self) -> None:
        """Hide this view's errors so far, because they only follow from another. They still count."""
        *_, log = self._outwards()
        log._withdrawn += self._errors

    def move_last(self) -> None:
        """Show this view's errors so far after all others, where rows were judged before a file's head."""
        *_, log = self._outwards()
        if moved := set(map(id, self._errors)):
            log._errors.sort(key=lambda error: id(error) in moved)

    def has_enough_errors(self) -> bool:
        """Whether to stop judging one table's rows. The rest of its file may yet show the true cause."""
        if self.error_count < limits.TABLE_ERRORS:
            return False
        if not self._remarks.kept_of_code["SEARCH_STOPPED"]:
            self.note("SEARCH_STOPPED", self.file, "has so many faults that the rest were not counted")
        return True

    @property
    def errors(self) -> list[Finding]:
        """The errors in the order found. Withdrawn ones are left out, unless there is no other."""
        hidden = set(map(id, self._withdrawn))
        return [error for error in self._errors if id(error) not in hidden] or list(self._errors)

    @property
    def remarks(self) -> list[Finding]:
        """The whole log's warnings, then its notes."""
        return sorted(self._remarks.kept.values(), key=lambda remark: remark.severity == "note")

    @property
    def warning_count(self) -> int:
        return self._remarks.warning_count

    def shown(self) -> tuple[tuple[Finding, ...], int]:
        """Errors, then warnings, then notes, up to `keep`; and how many that leaves out."""
        errors, remarks = self.errors[: self.keep], self.remarks
        # Many remarks of one code must not crowd out the only one of another.
        turns = {remark.code: itertools.count() for remark in remarks}
        ranks = [next(turns[remark.code]) for remark in remarks]
        chosen = sorted(sorted(range(len(remarks)), key=ranks.__getitem__)[: self.keep - len(errors)])
        shown = (*errors, *map(remarks.__getitem__, chosen))
        return shown, len(self.errors) + len(remarks) + self._remarks.dropped - len(shown)

    def _add_or_stop(self, error: Finding) -> None:
        self.add(error)
        *_, log = self._outwards()
        if log.error_count > limits.ERRORS:
            raise TooManyErrors

    def _outwards(self) -> Iterator[Findings]:
        view: Findings | None = self
        while view:
            yield view
            view = view._outer
