"""Read a member of a JSON object. One that is absent equals null; one of the wrong type ends the check."""

from __future__ import annotations

from typing import Any

from stream_verify._core.findings import MISSING, EvidenceError
from stream_verify._core.text import Pointer
from stream_verify._core.types import ARRAY, OBJECT, Type

STRING = Type("a string", lambda value: type(value) is str)
COUNT = Type("an integer, 0 or more", lambda value: type(value) is int and 0 <= value < 2**63)


class Fields:
    def __init__(self, value: Any, path: Pointer = ()) -> None:
        self.path = path
        self.members: dict[str, Any] = checked(value, OBJECT, path)

    def required(self, name: str, wanted: Type) -> Any:
        return checked(self.members.get(name, MISSING), wanted, (*self.path, name))

    def optional(self, name: str, wanted: Type, default: Any = None) -> Any:
        return default if self.members.get(name) is None else self.required(name, wanted)

    def object(self, name: str) -> Fields:
        return Fields(self.optional(name, OBJECT, {}), (*self.path, name))

    def objects(self, name: str) -> list[Fields]:
        array = self.optional(name, ARRAY, [])
        return [Fields(item, (*self.path, name, index)) for index, item in enumerate(array)]


def checked(value: Any, wanted: Type, path: Pointer) -> Any:
    if value is MISSING:
        raise EvidenceError("MEMBER_MISSING", "", f"is missing; it must be {wanted.description}", path)
    if not wanted.holds(value):
        raise EvidenceError("VALUE_INVALID", "", f"must be {wanted.description}", path, recorded=value)
    return value
