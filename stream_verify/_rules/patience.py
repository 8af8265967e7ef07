"""A file can hold millions of faulty rows. Past a point, looking for more only costs time."""

from stream_verify._model.findings import Findings

_FAULTS_IN_ANY_FILE = 1_000
_BYTES_PER_FURTHER_FAULT = 512


class Patience:
    """Only faults spend it, so a file is never cut short unless it has already failed."""

    def __init__(self, file_size: int) -> None:
        self._left = _FAULTS_IN_ANY_FILE + file_size // _BYTES_PER_FURTHER_FAULT
        self.is_spent = False

    def spend(self, faults: int, findings: Findings) -> bool:
        """False when it is time to stop."""
        self._left -= faults
        if self._left < 0 and not self.is_spent:
            self.is_spent = True
            findings.note(
                "SEARCH_STOPPED", findings.file, "has so many faults that the rest were not counted"
            )
        return not self.is_spent
