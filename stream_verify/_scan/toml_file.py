"""TOML is parsed whole, so it is small, and its costly forms are counted first."""

import re
import sys
from typing import Any

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError, refuse_past

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# Comments and strings may hold any number of dots. An unclosed string runs to the end of its line
# or of the text, so that nothing is scanned twice; the parser will refuse it at the same place.
_INERT = re.compile(
    r'''#[^\n]*|"""(?:[^"\\]+|\\.|"(?!""))*(?:"{3,5})?|'{3}.*?(?:'{3,5}|\Z)|"(?:[^"\\\n]+|\\.)*"?|'[^'\n]*'?''',
    re.DOTALL,
)
_SEPARATOR = re.compile(r"[\n,=]")


def parse_toml(text: str, file: str, most_marks: int = limits.TOML_MARKS) -> dict[str, Any]:
    _refuse_costly_forms(text, file, most_marks)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise EvidenceError("LIMIT_EXCEEDED", file, "is nested deeper than the TOML parser's limit") from None
    except ValueError as error:
        raise _syntax_refusal(str(error), text, file) from None


def _syntax_refusal(error: str, text: str, file: str) -> EvidenceError:
    cut_off = f"cut off at byte {len(text.encode())}"
    if "at end of document" in error and not text.endswith("\n"):
        return EvidenceError("FILE_CUT_OFF", file, f"is {cut_off}: {error}")
    place = re.search(r"\(at line (\d+)", error)
    line = int(place[1]) if place else None
    hint = f"; it may be {cut_off}" if line == text.count("\n") + 1 else ""
    return EvidenceError("TOML_SYNTAX", file, f"is not valid TOML: {error}{hint}", line=line)


def _refuse_costly_forms(text: str, file: str, most_marks: int) -> None:
    structure = _INERT.sub("s", text)
    refuse_past(most_marks, sum(map(structure.count, ".[{")), "dots and brackets", file)
    if any(piece.count(".") >= limits.TOML_KEY_PARTS for piece in _SEPARATOR.split(structure)):
        raise EvidenceError(
            "LIMIT_EXCEEDED", file, f"has a key past the limit of {limits.TOML_KEY_PARTS} dotted parts"
        )
