"""A file can hold millions of faulty rows. Past a point, looking for more only costs time."""

from stream_verify._core.findings import Findings

_FAULTS_IN_ANY_FILE = 1_000
_BYTES_PER_FURTHER_FAULT = 512
_SEARCHES = 10


class Patience:
    """Only faults spend it, so a file is never cut short unless it has already failed."""

    def __init__(self, file_size: int) -> None:
        self._left = _FAULTS_IN_ANY_FILE + file_size // _BYTES_PER_FURTHER_FAULT
        self._searches_left = _SEARCHES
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

    def may_search(self) -> bool:
        """Whether there is time to look through every case, only to word a finding better."""
        self._searches_left -= 1
        return self._searches_left >= 0
