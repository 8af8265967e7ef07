"""`batch --against`: compare a store with the results of an earlier batch."""

from __future__ import annotations

import json
import os
from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from io import TextIOWrapper
from typing import NamedTuple

from blake3 import blake3

from stream_verify._core.findings import UsageError, make_finding
from stream_verify._core.result import Result, with_path
from stream_verify._core.urls import is_url
from stream_verify._engine.batch.journal import Line, key_of, parse_line, places_above
from stream_verify._engine.handoff import result_of_error
from stream_verify._io.names import CHECKPOINTS_FOLDER, path_text

DIGESTS_KEY = "unverified_files"  # in the line of a handoff that is not verified: each file's SHA-256
_FILES_NAMED = 5
_DIGITS_KEPT = 16  # of each file's hash. They only name what changed; `_Earlier.content` decides that it did.


class _Earlier(NamedTuple):
    path: str
    fingerprint: str | None  # None if it was not verified
    content: bytes | None  # one digest of all its files; None if the line has none of them
    files: str  # as JSON, which takes a fraction of the memory


class Audit:
    def __init__(self, path: str) -> None:
        self._unseen: dict[str, _Earlier] = {}
        self._keys_by_path: dict[str, str] = {}  # in case the file of results was moved, and not the store
        self._folders: set[str] = set()  # those above the earlier handoffs
        folder = os.path.dirname(os.path.abspath(path))
        for line, has_location in _lines(path):
            if not any(finding.get("code") == "HANDOFF_MISSING" for finding in line["findings"]):
                location = line["location"]
                key = key_of(
                    os.path.join(folder, location) if has_location and not is_url(location) else location
                )
                self._unseen[key] = _remembered(line["path"], line.get("fingerprint"), _digests_in(line))
                self._keys_by_path[key_of(line["path"])] = key
                for spelling in (key, key_of(line["path"])):
                    self._folders.update(places_above(spelling.rpartition("/")[0]))
        if not self._unseen:
            raise UsageError(f"{path} holds no results of `batch --output` or `batch --json`")

    def had_folder(self, label: str) -> bool:
        """Whether an earlier handoff was below this path."""
        return key_of(label) in self._folders

    def compare(self, result: Result, digests: Mapping[str, str] | None) -> Result:
        """`result`, with a finding if that handoff is new or has changed. `digests` are of its files, if it
        is not verified."""
        key = key_of(result.path)
        earlier = self._unseen.pop(key, None) or self._unseen.pop(self._keys_by_path.get(key, ""), None)
        if earlier is None:
            return _noting(result, "HANDOFF_NEW", "is not in the earlier results")
        if evidence := result.evidence:
            digests = {name: hashes.sha256 for name, hashes in evidence.files.items()}
        now = _remembered(result.path, evidence and evidence.fingerprint, digests)
        if earlier.fingerprint and now.fingerprint:
            if earlier.fingerprint == now.fingerprint:
                return result
        elif earlier.content == now.content:
            return result  # The bytes are the same, whatever the rules or the flags now make of them.
        elif not (earlier.fingerprint or earlier.content or result.runs):
            return _noting(result, "HANDOFF_NOT_COMPARED", "has no digests in the earlier results")
        finding = make_finding("HANDOFF_CHANGED", "", _describe_change(earlier, now))
        if result.verified:
            failed = with_path(result_of_error(result.path, finding))
            return replace(failed, schema_version=result.schema_version, scope=result.scope)
        return replace(result, findings=(*result.findings, finding))

    def missing(self, skipped: Container[str]) -> Iterator[Result]:
        """Once every result has been compared. `skipped` has the keys of what was left out on purpose."""
        finding = make_finding("HANDOFF_MISSING", "", "is in the earlier results, but was not found now")
        for key, earlier in self._unseen.items():
            is_skipped = key in skipped or key_of(earlier.path) in skipped
            if not is_skipped and CHECKPOINTS_FOLDER not in earlier.path.split("/"):
                yield with_path(result_of_error(earlier.path, finding))


def _noting(result: Result, code: str, message: str) -> Result:
    return replace(result, findings=(*result.findings, make_finding(code, "", message, severity="note")))


def _remembered(path: str, fingerprint: str | None, digests: Mapping[str, str] | None) -> _Earlier:
    content = None if digests is None else blake3(json.dumps(digests, sort_keys=True).encode()).digest()
    starts = {name: digest[:_DIGITS_KEPT] for name, digest in (digests or {}).items()}
    return _Earlier(path, fingerprint, content, json.dumps(starts))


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
                    if line is None or not _has_sound_digests(line):
                        raise UsageError(f"{path}: line {number} is not a result of `batch`")
                    yield line, "reused" in line
    except (OSError, UnicodeError) as error:
        raise UsageError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None


def _has_sound_digests(line: Line) -> bool:
    if not line["verified"]:
        digests = line.get(DIGESTS_KEY, {})
        return isinstance(digests, dict) and all(isinstance(digest, str) for digest in digests.values())
    files = line.get("files")
    return (
        isinstance(line.get("fingerprint"), str)
        and isinstance(files, dict)
        and all(isinstance(file, dict) and isinstance(file.get("sha256"), str) for file in files.values())
    )


def _digests_in(line: Line) -> Mapping[str, str] | None:
    if line["verified"]:
        return {name: file["sha256"] for name, file in line["files"].items()}
    return line.get(DIGESTS_KEY)


def _describe_change(earlier: _Earlier, now: _Earlier) -> str:
    if earlier.content is None:
        return "is verified now, and was not in the earlier results"
    if now.content is None:
        return "could be read for the earlier results, and cannot now"
    before, after = json.loads(earlier.files), json.loads(now.files)
    names = sorted(name for name in before | after if before.get(name) != after.get(name))
    if bool(earlier.fingerprint) != bool(now.fingerprint):  # Only one of the two lists the files never read.
        names = [name for name in names if name in (before if earlier.fingerprint else after)] or names
    more = f" and {len(names) - _FILES_NAMED:,} more" if len(names) > _FILES_NAMED else ""
    return f"has changed since the earlier results, in {', '.join(names[:_FILES_NAMED])}{more}"
