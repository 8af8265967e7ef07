"""Exact comparison of a recorded value with the recomputed one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import Pointer

ANY: Any = object()  # In an expected document: a member that must be there, and has a rule of its own.
_EXEMPT_MEMBERS = ("created_at", "evalarc_version")
_CONTAINERS = (dict, list)


class Streamed(ABC):
    """Stands in an expected document for a long list, which was judged while it streamed by."""

    @abstractmethod
    def conclude(self) -> None: ...


class Difference(NamedTuple):
    path: Pointer
    recorded: Any
    expected: Any


def differences(recorded: Any, expected: Any, path: Pointer = ()) -> Iterator[Difference]:
    """The innermost places where two values differ. Numbers compare by value; a Boolean is no number."""
    stack = [iter([(path, recorded, expected)])]  # Values may nest deeper than Python can recurse.
    while stack:
        for path, recorded, expected in stack[-1]:
            if type(expected) is dict and type(recorded) is dict:
                stack.append(_members(path, recorded, expected))
                break
            if type(expected) is list and type(recorded) is list and len(recorded) == len(expected):
                stack.append(_items(path, recorded, expected))
                break
            if (expected is UNKNOWN or expected is ANY) and recorded is not MISSING:
                continue
            if recorded != expected or (type(recorded) is bool) != (type(expected) is bool):
                yield Difference(path, recorded, expected)
        else:
            stack.pop()


def _members(
    path: Pointer, recorded: dict[str, Any], expected: dict[str, Any]
) -> Iterator[tuple[Pointer, Any, Any]]:
    for name, value in expected.items():
        found = recorded.get(name, MISSING)
        if type(found) is not type(value) or type(value) in _CONTAINERS or found != value:
            yield (*path, name), found, value
    if recorded.keys() != expected.keys():
        for name, value in recorded.items():
            if name not in expected:
                yield (*path, name), value, MISSING


def _items(path: Pointer, recorded: list[Any], expected: list[Any]) -> Iterator[tuple[Pointer, Any, Any]]:
    for index, value in enumerate(expected):
        found = recorded[index]
        if type(found) is not type(value) or type(value) in _CONTAINERS or found != value:
            yield (*path, index), found, value


def report(difference: Difference, findings: Findings) -> None:
    path, recorded, expected = difference
    if isinstance(expected, Streamed):
        if recorded == []:  # what the scanner leaves in the place of a table
            expected.conclude()
        elif recorded is MISSING:
            findings.error("MEMBER_MISSING", path, "is missing")
        else:
            findings.error("VALUE_INVALID", path, "must be an array", recorded=recorded)
    elif recorded is MISSING:
        findings.error(
            "MEMBER_MISSING", path, "is missing", expected=MISSING if expected is ANY else expected
        )
    elif expected is MISSING:
        findings.error("MEMBER_UNEXPECTED", path, "does not belong here", recorded=recorded)
    else:
        findings.error(
            "CLAIM_MISMATCH", path, "does not follow from the records", recorded=recorded, expected=expected
        )


def compare(recorded: Any, expected: Any, findings: Findings, path: Pointer = ()) -> None:
    for difference in differences(recorded, expected, path):
        report(difference, findings)


def compare_summary(recorded: dict[str, Any], expected: dict[str, Any], findings: Findings) -> None:
    """E25: A summary equals the recomputed one, apart from when and by which version it was written."""
    claims = {name: value for name, value in recorded.items() if name not in _EXEMPT_MEMBERS}
    compare(claims, expected, findings)
