"""Deflate, gzip, zstd, xz and bzip2 as streams, in bounded memory whatever the bytes claim."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple, Protocol

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, refuse_past
from stream_verify._core.limits import KIB, MIB, describe_bytes
from stream_verify._io.interface import Stream

_COMPRESSED_CHUNK_BYTES = 32 * KIB


class _Decoder(Protocol):
    """Of one frame. The standard library's bzip2, xz and zstd decoders have this form."""

    @property
    def eof(self) -> bool: ...

    @property
    def needs_input(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class _Inflater:
    def __init__(self, window_bits: int) -> None:
        self._zlib = zlib.decompressobj(window_bits)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int, /) -> bytes:
        output = self._zlib.decompress(data or self._zlib.unconsumed_tail, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(output) < max_length
        return output


@cache  # It is asked for each member of a zip, and an import statement is slow.
def _zstd_library() -> tuple[Callable[[], _Decoder], type[Exception]]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    window = {zstd.DecompressionParameter.window_log_max: limits.WINDOW_BYTES.bit_length() - 1}
    return partial(zstd.ZstdDecompressor, options=window), zstd.ZstdError  # type: ignore[arg-type]


def _zstd() -> tuple[_Decoder, type[Exception]]:
    new_decoder, error = _zstd_library()
    return new_decoder(), error


def _xz() -> tuple[_Decoder, type[Exception]]:
    import lzma

    # Its limit counts the decoder's own state as well as the dictionary.
    return lzma.LZMADecompressor(lzma.FORMAT_XZ, memlimit=limits.WINDOW_BYTES + MIB), lzma.LZMAError


def _bzip2() -> tuple[_Decoder, type[Exception]]:
    import bz2

    return bz2.BZ2Decompressor(), OSError


class Method(NamedTuple):
    name: str
    new_decoder: Callable[[], tuple[_Decoder, type[Exception]]]  # and what it raises on bad data


DEFLATE = Method("deflate", lambda: (_Inflater(-zlib.MAX_WBITS), zlib.error))
GZIP = Method("gzip", lambda: (_Inflater(16 + zlib.MAX_WBITS), zlib.error))
ZSTD = Method("zstd", _zstd)
XZ = Method("xz", _xz)
BZIP2 = Method("bzip2", _bzip2)

ZIP_METHODS = {8: DEFLATE, 12: BZIP2, 93: ZSTD, 95: XZ}  # by the number in a member's header
STREAM_METHODS = {method.name: method for method in (GZIP, ZSTD, XZ, BZIP2)}


def decompress_frame(compressed: bytes, method: Method, most: int) -> bytes | None:
    """The content, if this is one whole frame of less than `most` bytes. Otherwise use `Decompressed`."""
    decoder, decoder_error = method.new_decoder()
    try:
        data = decoder.decompress(compressed, most)
    except decoder_error:
        return None
    return data if decoder.eof and not decoder.unused_data else None


class Decompressed:
    """What the frames in `compressed` hold, one after the other.

    `read` takes a positive size and may give less. It gives b"" only at the end of `compressed`,
    when each frame was whole. The caller limits how much it reads.
    """

    def __init__(self, compressed: Stream, method: Method, name: str) -> None:
        self._compressed = compressed
        self._method = method
        self._name = name
        self._decoder, self._decoder_error = method.new_decoder()
        self._has_ended = False
        self.frame_count = 1

    def read(self, size: int, /) -> bytes:
        while not self._has_ended:
            data = b""
            if self._decoder.eof:
                data = self._start_next_frame()
                if not data:
                    self._has_ended = True
                    break
            elif self._decoder.needs_input and not (data := self._compressed.read(_COMPRESSED_CHUNK_BYTES)):
                cause = f"its {self._method.name} data ends early"
                raise EvidenceError("ARCHIVE_DAMAGED", self._name, f"is cut off: {cause}")
            try:
                if output := self._decoder.decompress(data, size):
                    return output
            except self._decoder_error as error:
                raise self._refusal(str(error)) from None
        return b""

    def close(self) -> None:
        pass

    def _start_next_frame(self) -> bytes:
        """Its first bytes, if there is one. xz and tape drives pad with zeros."""
        data = self._decoder.unused_data.lstrip(b"\0")
        while not data:
            if not (data := self._compressed.read(_COMPRESSED_CHUNK_BYTES)):
                return b""
            data = data.lstrip(b"\0")
        self.frame_count += 1
        refuse_past(limits.FRAMES, self.frame_count, f"{self._method.name} frames", self._name)
        self._decoder, _ = self._method.new_decoder()
        return data

    def _refusal(self, cause: str) -> EvidenceError:
        method = self._method.name
        # Neither zstd nor xz has an exception of its own for this.
        if "too much memory" in cause or "Memory usage limit" in cause:
            limit = describe_bytes(limits.WINDOW_BYTES)
            message = f"needs a window past the limit of {limit} to be unpacked with {method}"
            return EvidenceError("LIMIT_EXCEEDED", self._name, message)
        return EvidenceError("ARCHIVE_DAMAGED", self._name, f"has damaged {method} data: {cause}")
