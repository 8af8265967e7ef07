"""Use the native sieve where it was built, and the portable one elsewhere."""

import os

from stream_verify._core import limits
from stream_verify._scan.interface import Rejection, Sieve
from stream_verify._scan.shape import Shape, flatten

try:
    from stream_verify._scan._native import NativeSieve

    _NATIVE_IS_BUILT = True
except ImportError:
    _NATIVE_IS_BUILT = False


def scanner_name() -> str:
    forced = os.environ.get("STREAM_VERIFY_PORTABLE", "") not in ("", "0")
    return "native" if _NATIVE_IS_BUILT and not forced else "portable"


class Selection:
    """A shape, prepared once for every file that is read with it."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self._nodes = flatten(shape)

    def new_sieve(self) -> Sieve:
        if scanner_name() == "native":
            return NativeSieve(self._nodes, limits.JSON, Rejection)
        from stream_verify._scan.portable.grammar import PortableSieve

        return PortableSieve(self.shape, limits.JSON)
