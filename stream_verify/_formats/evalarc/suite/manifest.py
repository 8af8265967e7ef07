"""suite.toml is bound to its suite by a hash of its bytes, which an innocent re-save changes."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from stream_verify._core.findings import MISSING, EvidenceError, Findings
from stream_verify._core.types import DIGEST
from stream_verify._formats.evalarc.exact import compare


def decode_manifest(content: bytes, file: str) -> str:
    """The text of suite.toml, decoded leniently so that a re-saved file is still compared with the rest."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise EvidenceError("ENCODING", file, f"is not valid UTF-8 (at byte {error.start})") from None


def check_manifest(content: bytes, claims: dict[str, Any], findings: Findings) -> None:
    """E41: suite.toml is UTF-8, and has the hash that the plan and the summary record: `claims`, by file."""
    actual = hashlib.sha256(content).hexdigest()
    digests = list(filter(DIGEST.holds, claims.values()))
    if len(set(digests)) == 1 and actual not in digests:
        values = {"recorded": digests[0], "expected": actual}
        for cause, original in _originals(content):
            if hashlib.sha256(original).hexdigest() == digests[0]:
                findings.error(
                    "MANIFEST_RESAVED", (), f"would match its recorded hash, but {cause}", **values
                )
                return
        if len(digests) > 1:  # Two files agree, so the fault is in this one.
            message = f"does not have its recorded hash: it was edited, or is cut off at byte {len(content)}"
            findings.error("MANIFEST_CHANGED", (), message, **values)
            return
    if json.detect_encoding(content) != "utf-8":
        findings.error("ENCODING", (), "must be UTF-8 without a BOM")
    for file, claim in claims.items():
        if claim is not MISSING:  # The rule for that file's members reports it.
            compare(claim, actual, findings.about(file), ("manifest_sha256",))


def _originals(content: bytes) -> Iterator[tuple[str, bytes]]:
    """What the file may have been before an editor or git saved it, and what they then did."""
    encoding = json.detect_encoding(content)
    text = content.decode(encoding, "replace")
    saved_as = {"utf-8": "", "utf-8-sig": "a BOM was added"}.get(
        encoding, f"it was saved as {encoding.upper()}"
    )
    unix = text.replace("\r\n", "\n")
    for endings, lines, newline in (
        ("", text, "\r\n" if "\r\n" in text else "\n"),
        ("its line endings became CRLF (git autocrlf does that)", unix, "\n"),
        ("its line endings became LF (git autocrlf does that)", unix.replace("\n", "\r\n"), "\r\n"),
    ):
        for ending, original in (
            ("", lines),
            ("a final newline was added", lines.removesuffix(newline)),
            ("its final newline was removed", lines + newline),
        ):
            yield " and ".join(filter(None, (saved_as, endings, ending))), original.encode()
