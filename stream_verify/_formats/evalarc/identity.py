"""What was run, and how: the members that an evaluation shares with other attempts and a summary."""

from __future__ import annotations

import marshal
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from stream_verify._core.findings import UNKNOWN, Findings
from stream_verify._core.types import (
    DIGEST,
    FILLED_ARRAY,
    INT,
    NULL,
    OBJECT,
    POSITIVE,
    TEXT,
    Type,
    each_item,
    member,
    one_of,
)

DIGESTS = ("candidate_sha256", "grader_sha256", "cases_sha256")
SHARED_MEMBERS = ("task", *DIGESTS, "runtime", "seeds")

_WORTH_COMPRESSING = 65_536  # bytes

BACKEND = one_of("local", "docker")
_IMAGE_ID = Type(
    'a string that starts with "sha256:"', lambda value: type(value) is str and value.startswith("sha256:")
)


def _pack(value: Any) -> bytes:
    packed = marshal.dumps(value, 2)  # Later versions depend on reference counts.
    if len(packed) < _WORTH_COMPRESSING:
        return b"-" + packed
    import zlib

    return b"z" + zlib.compress(packed, 1)  # A suite keeps the values of 100 jobs.


def _unpack(packed: bytes) -> Any:
    if packed.startswith(b"-"):
        return marshal.loads(packed[1:])
    import zlib

    return marshal.loads(zlib.decompress(packed[1:]))


class Identity:
    """An evaluation's task, runtime, seeds and digests.

    They are held packed. That is a fraction of their size, and equal bytes mean equal values.
    """

    def __init__(self) -> None:
        self.packed: dict[str, bytes] = {}

    def __setitem__(self, name: str, value: Any) -> None:
        if value is UNKNOWN:
            self.packed.pop(name, None)
        else:
            self.packed[name] = _pack(value)

    def __getitem__(self, name: str) -> Any:
        return _unpack(self.packed[name]) if name in self.packed else UNKNOWN

    def __contains__(self, name: str) -> bool:
        return name in self.packed

    def shared_with(self, document: dict[str, Any], name: str) -> Any:
        """`self[name]`; but the document's own value if that is the very same, to save a large copy."""
        is_same = name in document and _pack(document[name]) == self.packed.get(name)
        return document[name] if is_same else self[name]

    def pick(self, *names: str) -> dict[str, Any]:
        return {name: self[name] for name in names}


def check_identity(head: dict[str, Any], judged: Identity, findings: Findings) -> Identity:
    """The members that keep their rules. A value that `judged` holds has kept them in an earlier file."""
    identity = Identity()
    for name, (wanted, check_content) in _MEMBERS.items():
        before, packed = findings.error_count, _pack(head.get(name))
        is_new = packed != judged.packed.get(name)
        if is_new and member(head, name, wanted, (), findings) is not UNKNOWN and check_content:
            check_content(head[name], findings)
        if findings.error_count == before:
            identity.packed[name] = packed
    return identity


def _check_task(task: dict[str, Any], findings: Findings) -> None:
    """E8: The task is named."""
    for name in ("id", "version", "domain", "split"):
        member(task, name, TEXT, ("task",), findings)


def _check_runtime(runtime: dict[str, Any], findings: Findings) -> None:
    """E9: The runtime says where and how the candidate ran."""
    path = ("runtime",)
    backend = member(runtime, "backend", BACKEND, path, findings)
    if backend is not UNKNOWN:
        member(runtime, "image", TEXT if backend == "docker" else NULL, path, findings)
        member(runtime, "image_id", _IMAGE_ID if backend == "docker" else NULL, path, findings)
    member(runtime, "python", TEXT, path, findings)
    member(runtime, "platform", TEXT, path, findings)
    if member(runtime, "command", FILLED_ARRAY, path, findings) is not UNKNOWN:
        each_item(runtime["command"], TEXT, (*path, "command"), findings)
    member(runtime, "response_timeout_seconds", POSITIVE, path, findings)
    member(runtime, "session_output_limit_bytes", POSITIVE, path, findings)
    if "case_timeout_seconds" in runtime:
        member(runtime, "case_timeout_seconds", POSITIVE, path, findings)


def _check_seeds(seeds: list[Any], findings: Findings) -> None:
    """E10: The seeds are distinct integers."""
    if each_item(seeds, INT, ("seeds",), findings):
        # Sorted, not put in a set: the sender can choose integers whose hashes all collide.
        repeated = next((seed for seed, following in pairwise(sorted(seeds)) if seed == following), None)
        if repeated is not None:
            second = seeds.index(repeated, seeds.index(repeated) + 1)
            findings.error("DUPLICATE_VALUE", ("seeds", second), "repeats an earlier seed", recorded=repeated)


_MEMBERS: dict[str, tuple[Type, Callable[[Any, Findings], None] | None]] = {
    "task": (OBJECT, _check_task),
    "runtime": (OBJECT, _check_runtime),
    "seeds": (FILLED_ARRAY, _check_seeds),
    **dict.fromkeys(DIGESTS, (DIGEST, None)),  # E11: The three digests are digests.
}
