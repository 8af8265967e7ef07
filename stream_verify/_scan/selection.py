"""How one sort of file is scanned."""

from stream_verify._core.limits import JSON, JsonLimits
from stream_verify._scan.backend import native, scanner_name
from stream_verify._scan.interface import ScanError, Scanner
from stream_verify._scan.shape import Shape, flatten


class Selection:
    """A shape and its limits, from which a scanner is made for each file.

    `allows_nan` admits `NaN`, `Infinity`, `-Infinity` and numbers too large for a float.
    """

    def __init__(self, shape: Shape, limits: JsonLimits = JSON, *, allows_nan: bool = False) -> None:
        self.shape = shape
        self.limits = limits
        self._allows_nan = allows_nan
        self._nodes = flatten(shape)

    def new_scanner(self) -> Scanner:
        if scanner_name() == "native":
            scanner: Scanner = native.Scanner(self._nodes, self.limits, self._allows_nan, ScanError)
            return scanner
        from stream_verify._scan.portable.scanner import PortableScanner

        return PortableScanner(self.shape, self.limits, self._allows_nan)
