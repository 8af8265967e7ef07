"""The valid parts of a record, which later rules may rely on, and its findings."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from stream_verify._core.findings import Finding, make_finding
from stream_verify._core.text import Pointer
from stream_verify._formats.sealed.times import Timestamp

LEARNING, CALIBRATION, SEALED = ZONES = ("learning", "calibration", "sealed")
FREEZE, REVIEW, REVEAL, ACCESS = EVENT_TYPES = (
    "output_frozen",
    "pre_reveal_review",
    "source_revealed",
    "source_access",
)


class DeclaredFile(NamedTuple):
    """A source or the output, as the record describes it."""

    name: str  # for messages
    pointer: Pointer
    zone: Any
    path: str | None  # resolved; None when it is not safe
    digest: str | None  # in lower case


class Event(NamedTuple):
    pointer: Pointer
    type: str
    at: Timestamp
    source_id: Any


@dataclass
class SealedRecord:
    file: str
    findings: list[Finding] = field(default_factory=list)
    sources: dict[str, DeclaredFile] = field(default_factory=dict)
    inputs: dict[str, Pointer] = field(default_factory=dict)
    target_id: Any = None
    output: DeclaredFile | None = None
    events: list[Event] = field(default_factory=list)
    freeze: Event | None = None
    reveal: Event | None = None
    first_access: dict[str, Event] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)
    unopened: dict[Pointer, str] = field(default_factory=dict)  # files left unopened, and what seals them

    def source(self, source_id: Any) -> DeclaredFile | None:
        return self.sources.get(source_id) if isinstance(source_id, str) else None

    def in_zone(self, zone: str) -> list[DeclaredFile]:
        return [source for source in self.sources.values() if source.zone == zone]

    def is_before_reveal(self, event: Event) -> bool:
        return self.reveal is None or event.at < self.reveal.at

    def fail(self, code: str, pointer: Pointer, message: str, **details: Any) -> None:
        self.findings.append(make_finding(code, self.file, message, pointer, **details))

    def warn(self, code: str, pointer: Pointer, message: str) -> None:
        self.fail(code, pointer, message, severity="warning")


def digest_of(declaration: dict[str, Any]) -> str | None:
    digest = declaration.get("sha256")
    return digest.lower() if isinstance(digest, str) and len(digest) == 64 else None
