"""What one pass establishes about a handoff: all that conditions and reports work from."""

from collections.abc import Mapping
from typing import NamedTuple

from blake3 import blake3

from stream_verify._core.kinds import REPORT_NAMES


class FileHashes(NamedTuple):
    sha256: str
    bytes: int
    blake3: str


class RunFacts(NamedTuple):
    """An evaluation, a repetition, one job of a suite, or a comparison's current evaluation."""

    valid: bool
    resolved: bool
    score: float | None
    case_count: int
    distinct_assessed_attempts: int
    unpassed_checks: Mapping[str, int]  # by dimension, over all attempts
    candidate_sha256: str
    grader_sha256: str
    cases_sha256: str
    job: str | None = None
    accepted: bool | None = None
    reasons: tuple[str, ...] = ()


class Facts(NamedTuple):
    kind: str
    runs: tuple[RunFacts, ...]
    baseline_sha256: str | None = None
    regression_count: int = 0
    suite_name: str | None = None
    manifest_sha256: str | None = None

    @property
    def valid(self) -> bool:
        return all(run.valid for run in self.runs)

    @property
    def resolved(self) -> bool:
        return all(run.resolved for run in self.runs)


def with_standard_name(files: Mapping[str, FileHashes], report: str, kind: str) -> dict[str, FileHashes]:
    return {REPORT_NAMES[kind] if path == report else path: hashes for path, hashes in files.items()}


def fingerprint_of(files: Mapping[str, FileHashes]) -> str:
    """The BLAKE3 of what `b3sum` prints for these files, sorted by path."""
    listing = "".join(f"{files[path].blake3}  {path}\n" for path in sorted(files))
    return blake3(listing.encode()).hexdigest()
