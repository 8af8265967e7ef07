"""Text from evidence, kept outside the Python heap or in one piece."""

from __future__ import annotations

import json
import os
from array import array
from collections.abc import Iterable
from itertools import accumulate, islice

from stream_verify._core.cases import CaseText
from stream_verify._core.text import SHOWN_CHARACTERS, shorten
from stream_verify._core.urls import hide_credentials, hide_secrets

_ELLIPSIS = " ... "
_SEARCHED_FOR_SECRETS = 100 * SHOWN_CHARACTERS


def cut_short(text: str) -> str:
    """The start of an error message, without the credentials in it."""
    return shorten(hide_credentials(text[:_SEARCHED_FOR_SECRETS]))


def _both_ends(text: str | None) -> str | None:
    """A question or an answer, cut short. The end is kept too, because that is where an answer stands."""
    if text is None or len(text := hide_secrets(text)) <= SHOWN_CHARACTERS + len(_ELLIPSIS):
        return text
    return text[: SHOWN_CHARACTERS // 2] + _ELLIPSIS + text[-SHOWN_CHARACTERS // 2 :]


class TextFile:
    """The questions and answers of one handoff, cut short, in a temporary file that has no name.

    They are taken from the bytes that are being verified, so there is no second read that could differ.
    """

    def __init__(self) -> None:
        import tempfile
        import weakref

        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._size = 0
        weakref.finalize(self, self._file.close)

    def add(self, texts: Iterable[str | None]) -> int:
        """Returns the offset to `read` it from."""
        offset = self._size
        self._size += self._file.write(f"{json.dumps(list(map(_both_ends, texts)))}\n".encode())
        return offset

    def read(self, offset: int) -> CaseText:
        self._file.seek(offset)
        line = self._file.readline()
        self._file.seek(0, os.SEEK_END)
        return CaseText(*json.loads(line))


class Strings:
    """A list of byte strings, without an object for each."""

    def __init__(self) -> None:
        self._text = bytearray()
        self.ends = array("Q", [0])  # String n lies between `ends[n]` and `ends[n + 1]`.

    def extend(self, strings: list[bytes]) -> None:
        self.ends.extend(islice(accumulate(map(len, strings), initial=len(self._text)), 1, None))
        self._text += b"".join(strings)

    def decoded(self, indexes: Iterable[int]) -> list[str]:
        text, ends = self._text, self.ends
        return [text[ends[index] : ends[index + 1]].decode() for index in indexes]
