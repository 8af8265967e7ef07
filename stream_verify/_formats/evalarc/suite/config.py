"""The rules for suite.toml."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from stream_verify._core.findings import MISSING, UNKNOWN, Findings
from stream_verify._core.text import Pointer, nearest_hint
from stream_verify._core.types import (
    FRACTION,
    INT,
    OBJECT,
    POSITIVE,
    TEXT,
    Type,
    int_between,
    one_of,
    require,
    text_up_to,
)
from stream_verify._formats.evalarc import limits
from stream_verify._formats.evalarc.identity import BACKEND

CANDIDATE_PATH = text_up_to(4096)
_JOB_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class Config(NamedTuple):
    name: str
    jobs: list[dict[str, Any]]  # with every default filled in


class _Key(NamedTuple):
    type: Type
    default: Any = MISSING


def _printable(length: int) -> Type:
    text = text_up_to(length)
    return Type(f"printable {text.description}", lambda value: text.holds(value) and value.isprintable())


def _distinct_array(description: str, item: Type, sizes: range) -> Type:
    def holds(value: Any) -> bool:
        return (
            type(value) is list
            and len(value) in sizes
            and all(map(item.holds, value))
            and len(set(value)) == len(value)
        )

    return Type(description, holds)


# E39: suite.toml has these keys and no others.
_NAME = _printable(120)
_SUITE = {
    "schema_version": _Key(one_of("evalarc.suite-config.v1")),
    "name": _Key(
        Type(f"{_NAME.description}, not blank", lambda value: _NAME.holds(value) and bool(value.strip()))
    ),
    "jobs": _Key(
        Type(f"1 to {limits.JOBS} jobs", lambda value: type(value) is list and 1 <= len(value) <= limits.JOBS)
    ),
}
_JOB = {
    "id": _Key(
        Type(
            f"of the form {_JOB_ID.pattern}",
            lambda value: type(value) is str and bool(_JOB_ID.fullmatch(value)),
        )
    ),
    "task": _Key(TEXT),
    "candidate": _Key(
        Type(
            f"{CANDIDATE_PATH.description}, without NUL",
            lambda value: CANDIDATE_PATH.holds(value) and "\0" not in value,
        )
    ),
    "seeds": _Key(
        _distinct_array(f"1 to {limits.JOB_SEEDS} distinct integers", INT, range(1, limits.JOB_SEEDS + 1)),
        [17, 41, 97],
    ),
    "attempts": _Key(int_between(1, limits.ATTEMPTS), 1),
    "runtime": _Key(OBJECT, {}),
    "gate": _Key(OBJECT, {}),
}
_RUNTIME = {
    "backend": _Key(BACKEND, "docker"),
    "image": _Key(_printable(512), "python:3.12-slim"),
    "timeout": _Key(POSITIVE, 10.0),
    "case_timeout": _Key(POSITIVE, 60.0),
    "output_limit": _Key(
        Type("an integer, 1 or more", lambda value: type(value) is int and value >= 1), 1048576
    ),
}
_GATE = {
    "min_mean_score": _Key(FRACTION, 1.0),
    "min_resolution_rate": _Key(FRACTION, 1.0),
    "required_dimensions": _Key(
        _distinct_array("an array of distinct names", TEXT, range(limits.TOML_BYTES)), []
    ),
}


def check_config(document: dict[str, Any], findings: Findings) -> Config | None:
    before = findings.error_count
    suite = _table(document, _SUITE, (), findings)
    jobs: list[dict[str, Any]] = []
    for index, item in enumerate(() if suite["jobs"] is UNKNOWN else suite["jobs"]):
        path = ("jobs", index)
        job = _table(require(item, OBJECT, path, findings), _JOB, path, findings)
        job["runtime"] = _table(job["runtime"], _RUNTIME, (*path, "runtime"), findings)
        job["gate"] = _table(job["gate"], _GATE, (*path, "gate"), findings)
        # E40: The jobs have distinct IDs, and keep the limit on attempts.
        if job["id"] is not UNKNOWN and any(job["id"] == earlier["id"] for earlier in jobs):
            findings.error(
                "DUPLICATE_VALUE", (*path, "id"), "is the id of an earlier job", recorded=job["id"]
            )
        jobs.append(job)
    planned = sum(job["attempts"] for job in jobs if job["attempts"] is not UNKNOWN)
    if planned > limits.PLANNED_ATTEMPTS:
        message = f"plan more than the limit of {limits.PLANNED_ATTEMPTS:,} attempts"
        findings.error("LIMIT_EXCEEDED", ("jobs",), message, recorded=planned)
    return Config(suite["name"], jobs) if findings.error_count == before else None


def _table(table: Any, keys: Mapping[str, _Key], path: Pointer, findings: Findings) -> dict[str, Any]:
    if table is UNKNOWN:
        return dict.fromkeys(keys, UNKNOWN)
    for name in table:
        if name not in keys:
            hint = nearest_hint(name, keys) if findings.error_count < findings.keep else ""
            findings.error("MEMBER_UNEXPECTED", (*path, name), f"is not a known key{hint}")
    return {
        name: require(table.get(name, key.default), key.type, (*path, name), findings)
        for name, key in keys.items()
    }
