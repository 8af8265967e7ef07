"""A report's `schema_version` says what kind it is."""

from typing import Any

from stream_verify._core.findings import MISSING, Findings
from stream_verify._formats.evalarc import kinds
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, clip, members

_BRIEF = clip(256)
REPORT_HEADING = {"schema_version": _BRIEF, "evalarc_version": _BRIEF, "evaluation_id": _BRIEF}
SUMMARY_HEADING = {"created_at": _BRIEF, "evalarc_version": _BRIEF}
HEADING_ONLY = Selection(members({**REPORT_HEADING, "kind": _BRIEF}, others=DROP))


def kind_of(head: dict[str, Any]) -> str | None:
    version = head.get("schema_version")
    return next((kind for kind, known in kinds.SCHEMA_VERSIONS.items() if version == known), None)


def check_schema(head: dict[str, Any], kind: str, findings: Findings) -> bool:
    """E2: Each file says which kind it is."""
    if kind_of(head) == kind:
        return True
    recorded, path = head.get("schema_version", MISSING), ("schema_version",)
    if "evaluation_id" in head and type(recorded) is not str:
        findings.error(
            "WRONG_COMMAND", (), "is a sealed-evaluation record; check it with `stream-verify sealed`"
        )
    else:
        expected = kinds.SCHEMA_VERSIONS[kind]
        findings.error(
            "SCHEMA_UNKNOWN", path, f"does not mark an EvalArc {kind}", recorded=recorded, expected=expected
        )
    return False
