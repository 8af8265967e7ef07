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
    remarks: tuple[str, ...] = ()  # the same in words, for reports; with no text from the evidence
    observed: Mapping[str, object] = {}  # for each condition that fits only some kinds, by its name
    name: str | None = None  # which a section of a policy can ask for
    case_noun: str = "case"  # what the format's users call a case, such as "sample"

    @property
    def judged_runs(self) -> tuple[RunFacts, ...]:
        return tuple(run for run in self.runs if run.is_judged)

    @property
    def valid(self) -> bool:
        return all(run.valid for run in self.judged_runs)

    @property
    def resolved(self) -> bool:
        return all(run.resolved for run in self.judged_runs)


def fingerprint_of(files: Mapping[str, FileHashes], report: str, standard_name: str) -> str:
    """The BLAKE3 of what `b3sum` prints for these files, sorted by path.

    `report` counts under `standard_name`.
    """
    digest = blake3()
    for path in sorted(standard_name if path == report else path for path in files):
        digest.update(f"{files[report if path == standard_name else path].blake3}  {path}\n".encode())
    return digest.hexdigest()
