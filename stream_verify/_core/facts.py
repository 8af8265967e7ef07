"""What one pass establishes about a handoff: all that conditions and reports work from."""

from collections.abc import Mapping
from typing import NamedTuple

from blake3 import blake3

from stream_verify._core.runs import RunFacts


class FileHashes(NamedTuple):
    sha256: str
    bytes: int
    blake3: str


class Facts(NamedTuple):
    kind: str
    runs: tuple[RunFacts, ...]
    result_keys: Mapping[str, object] = {}  # what this kind adds to the JSON result
    # Each of these is None for a kind that has no such thing.
    name: str | None = None  # which a section of a policy can ask for
    baseline_sha256: str | None = None
    manifest_sha256: str | None = None
    regression_count: int | None = None

    @property
    def judged_runs(self) -> tuple[RunFacts, ...]:
        return tuple(run for run in self.runs if run.is_judged)

    @property
    def valid(self) -> bool:
        return all(run.valid for run in self.judged_runs)

    @property
    def resolved(self) -> bool:
        return all(run.resolved for run in self.judged_runs)


def fingerprint_of(files: Mapping[str, FileHashes]) -> str:
    """The BLAKE3 of what `b3sum` prints for these files, sorted by path."""
    listing = "".join(f"{files[path].blake3}  {path}\n" for path in sorted(files))
    return blake3(listing.encode()).hexdigest()
