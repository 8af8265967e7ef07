"""`batch --against`: compare a store with the results of an earlier batch."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from io import TextIOWrapper
from typing import NamedTuple

from stream_verify._core.findings import UsageError, make_finding
from stream_verify._core.result import with_path
from stream_verify._core.urls import is_url
from stream_verify._engine.batch.journal import Line, key_of, parse_line
from stream_verify._engine.handoff import result_of_error
from stream_verify._io.names import path_text

_FILES_NAMED = 5
_DIGITS_KEPT = 16  # of each file's hash. They only name what changed; the fingerprint decides that it did.


class _Earlier(NamedTuple):
    path: str
    fingerprint: str | None  # None if it was not verified
    files: str  # as JSON, which takes a fraction of the memory


class Audit:
    def __init__(self, path: str) -> None:
        self._unseen: dict[str, _Earlier] = {}
        self._keys_by_path: dict[str, str] = {}  # in case the file of results was moved, and not the store
        folder = os.path.dirname(os.path.abspath(path))
        for line, has_location in _lines(path):
            if not any(finding.get("code") == "HANDOFF_MISSING" for finding in line["findings"]):
                location = line["location"]
                key = key_of(
                    os.path.join(folder, location) if has_location and not is_url(location) else location
                )
                self._unseen[key] = _Earlier(line["path"], line.get("fingerprint"), json.dumps(_hashes(line)))
                self._keys_by_path[key_of(line["path"])] = key
        if not self._unseen:
            raise UsageError(f"{path} holds no results of `batch --output` or `batch --json`")

    def compare(self, line: Line) -> Line:
        """`line`, with a finding if that handoff is new or has changed."""
        key = key_of(line["path"])
        earlier = self._unseen.pop(key, None) or self._unseen.pop(self._keys_by_path.get(key, ""), None)
        if earlier is None:
            finding = make_finding("HANDOFF_NEW", "", "is not in the earlier results", severity="note")
        elif earlier.fingerprint == line.get("fingerprint"):
            return line
        else:
            finding = make_finding("HANDOFF_CHANGED", "", _describe_change(earlier, line))
            if line["verified"]:
                failed = with_path(result_of_error(line["path"], finding)).to_dict()
                return failed | {"schema_version": line["schema_version"], "scope": line["scope"]}
        return line | {"findings": [*line["findings"], finding.to_dict()]}

    def missing(self) -> Iterator[Line]:
        """Once every line has been compared."""
        finding = make_finding("HANDOFF_MISSING", "", "is in the earlier results, but was not found now")
        for earlier in self._unseen.values():
            yield with_path(result_of_error(earlier.path, finding)).to_dict()


def _lines(path: str) -> Iterator[tuple[Line, bool]]:
    """Each result, and whether it says where its handoff is from the file's own folder."""
    try:
        with (
            open(path_text(path, "--against"), "rb") as raw,
            TextIOWrapper(raw, json.detect_encoding(raw.peek(4))) as file,
        ):
            for number, text in enumerate(file, 1):
                if text.strip():
                    line = parse_line(text.encode())
                    if line is None or (line["verified"] and not _has_hashes(line)):
                        raise UsageError(f"{path}: line {number} is not a result of `batch`")
                    yield line, "reused" in line
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None


def _has_hashes(line: Line) -> bool:
    files = line.get("files")
    return (
        isinstance(line.get("fingerprint"), str)
        and isinstance(files, dict)
        and all(isinstance(file, dict) and isinstance(file.get("sha256"), str) for file in files.values())
    )


def _hashes(line: Line) -> dict[str, str]:
    return (
        {name: file["sha256"][:_DIGITS_KEPT] for name, file in line["files"].items()}
        if line["verified"]
        else {}
    )


def _describe_change(earlier: _Earlier, line: Line) -> str:
    if earlier.fingerprint is None:
        return "is verified now, and was not in the earlier results"
    if not line["verified"]:
        return "was verified in the earlier results, and is not now"
    before, now = json.loads(earlier.files), _hashes(line)
    names = sorted(name for name in before | now if before.get(name) != now.get(name))
    more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
    return f"has changed since the earlier results, in {', '.join(names[:_FILES_NAMED])}{more}"
