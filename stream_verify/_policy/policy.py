"""The policy file: conditions that can be reviewed in git."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, UsageError
from stream_verify._core.text import brief_json, nearest_hint, quote
from stream_verify._formats import all_kinds
from stream_verify._policy.conditions import CONDITIONS, checked_values
from stream_verify._policy.receiver_files import read_receiver_file

FORMAT_VERSION = 1


class Section(NamedTuple):
    kind: str
    name: str | None  # of a suite
    run: str | None
    values: dict[str, Any]


class Policy:
    """The receiver's conditions, by kind, suite and run. A bad policy raises `ValueError`."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        """`document` has the layout of a policy file."""
        kinds = all_kinds()
        named = {kind.named_sections: kind.name for kind in kinds.values() if kind.named_sections}
        _refuse_unknown_keys(document, ("version", *kinds, *named))
        if type(document.get("version")) is not int or document["version"] != FORMAT_VERSION:
            found = brief_json(document["version"]) if "version" in document else "none"
            raise UsageError(f"a policy must say `version = {FORMAT_VERSION}`; this one has {found}")
        sections: list[Section] = []
        for kind in filter(document.__contains__, kinds):
            sections += _sections(document[kind], kind, "runs", kind)
        for key, kind in named.items():
            for name, table in _table(document.get(key, {}), key).items():
                sections += _sections(table, f"{key}.{quote(name)}", "jobs", kind, name)
        self._sections = tuple(sections)
        self._sha256 = hashlib.sha256(
            json.dumps(sections).encode()
        ).hexdigest()  # A file's is that of its bytes.

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Policy:
        """Read a policy file."""
        from stream_verify._scan.toml_file import parse_toml

        content = read_receiver_file(path, limits.POLICY_BYTES)
        try:
            policy = cls(parse_toml(content.decode(json.detect_encoding(content)), "", limits.POLICY_MARKS))
        except (EvidenceError, UsageError, UnicodeDecodeError) as error:
            cause = error.finding.message if isinstance(error, EvidenceError) else error
            raise UsageError(f"{os.fspath(path)}: {cause}") from None
        policy._sha256 = hashlib.sha256(content).hexdigest()
        return policy


def contents_of(policy: Policy) -> tuple[tuple[Section, ...], str]:
    return policy._sections, policy._sha256


def _table(value: Any, heading: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise UsageError(f"[{heading}] must be a table")
    return value


def _refuse_unknown_keys(table: Mapping[str, Any], known: Iterable[str], where: str = "") -> None:
    for key in table:
        if key not in known:
            sections = ", ".join(f"[{kind}]" for kind in all_kinds())
            advice = f"; put it in a section: {sections}" if key in CONDITIONS else nearest_hint(key, known)
            raise UsageError(f"{where}{quote(key)} is not a known key{advice}")


def _sections(
    table: Any, heading: str, runs_key: str, kind: str, name: str | None = None
) -> Iterator[Section]:
    """The table's own, and one for each run that it has below `runs_key`."""
    conditions = dict(_table(table, heading))
    _refuse_unknown_keys(conditions, (*CONDITIONS, runs_key), f"[{heading}] ")
    runs = _table(conditions.pop(runs_key, {}), f"{heading}.{runs_key}")
    yield _section(conditions, heading, kind, name)
    for run in runs:
        yield _section(runs[run], f"{heading}.{runs_key}.{run}", kind, name, run)


def _section(table: Any, heading: str, kind: str, name: str | None, run: str | None = None) -> Section:
    values = checked_values(_table(table, heading), f"[{heading}] ")
    for key in values:
        if kind not in CONDITIONS[key].kinds or (run is not None and not CONDITIONS[key].applies_to_jobs):
            raise UsageError(
                f"[{heading}] {key} does not apply to {'the kind ' + kind if run is None else 'one run'}"
            )
    return Section(kind, name, run, values)
