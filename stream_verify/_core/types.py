"""The format's notation: int, number, text and digest."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeGuard

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import Pointer

_DIGEST = re.compile(r"[0-9a-f]{64}")


class Type(NamedTuple):
    description: str
    holds: Callable[[Any], bool]


def is_number(value: Any) -> TypeGuard[float]:
    try:
        return type(value) in (int, float) and math.isfinite(value)
    except OverflowError:
        return False


def one_of(*words: str) -> Type:
    return Type(" or ".join(f'"{word}"' for word in words), lambda value: value in words)


def int_between(least: int, most: int) -> Type:
    return Type(
        f"an integer from {least} to {most}", lambda value: type(value) is int and least <= value <= most
    )


def text_up_to(length: int) -> Type:
    return Type(
        f"text of at most {length:,} characters", lambda value: TEXT.holds(value) and len(value) <= length
    )


INT = Type("an integer", lambda value: type(value) is int)
BOOLEAN = Type("true or false", lambda value: type(value) is bool)
NULL = Type("null", lambda value: value is None)
TEXT = Type("a non-empty string", lambda value: type(value) is str and value != "")
DIGEST = Type("64 lowercase hex digits", lambda value: type(value) is str and bool(_DIGEST.fullmatch(value)))
POSITIVE = Type("a number above 0", lambda value: is_number(value) and value > 0)
NOT_NEGATIVE = Type("a number, 0 or more", lambda value: is_number(value) and value >= 0)
FRACTION = Type("a number from 0 to 1", lambda value: is_number(value) and 0 <= value <= 1)
OBJECT = Type("an object", lambda value: type(value) is dict)
FILLED_OBJECT = Type("a non-empty object", lambda value: type(value) is dict and bool(value))
ARRAY = Type("an array", lambda value: type(value) is list)
FILLED_ARRAY = Type("a non-empty array", lambda value: type(value) is list and bool(value))


def require(value: Any, wanted: Type, path: Pointer, findings: Findings) -> Any:
    """`value` if it is of the wanted type; otherwise a finding, and UNKNOWN."""
    if value is MISSING:
        findings.error("MEMBER_MISSING", path, f"is missing; it must be {wanted.description}")
    elif not wanted.holds(value):
        findings.error("VALUE_INVALID", path, f"must be {wanted.description}", recorded=value)
    else:
        return value
    return UNKNOWN


def member(parent: Mapping[str, Any], name: str, wanted: Type, path: Pointer, findings: Findings) -> Any:
    value = parent.get(name, MISSING)
    return value if wanted.holds(value) else require(value, wanted, (*path, name), findings)


def each_item(values: list[Any], wanted: Type, path: Pointer, findings: Findings) -> bool:
    before = findings.error_count
    for index, value in enumerate(values):
        if not wanted.holds(value):
            require(value, wanted, (*path, index), findings)
    return findings.error_count == before
