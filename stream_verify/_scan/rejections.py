"""Word the sieve's reasons as findings."""

from stream_verify._core import limits
from stream_verify._core.findings import EvidenceError
from stream_verify._core.limits import describe_bytes
from stream_verify._io.interface import File
from stream_verify._scan.damage import cut_off
from stream_verify._scan.interface import Rejection

_LIMIT = "LIMIT_EXCEEDED"
_REASONS = {
    "syntax": ("JSON_SYNTAX", "is not valid JSON"),
    "not_object": ("JSON_SYNTAX", "does not hold a JSON object"),
    "encoding": ("ENCODING", "is not valid UTF-8"),
    "surrogate": ("ENCODING", "has an unpaired surrogate in a string"),
    "duplicate": ("DUPLICATE_KEY", "has this key twice in one object"),
    "not_finite": ("NOT_FINITE", "has NaN, Infinity or a number too large for a float"),
    "too_deep": (_LIMIT, f"is nested deeper than the limit of {limits.JSON.depth:,}"),
    "number_too_long": (
        _LIMIT,
        f"has a number longer than the limit of {limits.JSON.number_length:,} characters",
    ),
    "key_too_long": (_LIMIT, f"has a key longer than the limit of {describe_bytes(limits.JSON.key_length)}"),
    "too_many_keys": (
        _LIMIT,
        f"has an object past the limit of {limits.JSON.key_count:,} keys, "
        f"or {describe_bytes(limits.JSON.key_bytes)} of them",
    ),
    "value_too_large": (
        _LIMIT,
        f"is past a limit on what the rules read: {describe_bytes(limits.JSON.row_bytes)} of a case or row, "
        f"{describe_bytes(limits.JSON.head_bytes)} of the rest of a file, "
        f"{describe_bytes(limits.SETTING_BYTES)} of `task` or `runtime`, "
        f"{describe_bytes(limits.TIMESTAMP_BYTES)} of `created_at`",
    ),
}
_STEPS_SHOWN = 32


def refusal_of(rejection: Rejection, file: File) -> EvidenceError:
    path = rejection.path[:_STEPS_SHOWN]
    if rejection.reason == "cut_off":
        return cut_off(file, rejection.line, path)
    code, message = _REASONS[rejection.reason]
    if code != _LIMIT:  # Where a size limit is noticed depends on where a chunk ends.
        return EvidenceError(
            code, file.path, f"{message} (at byte {rejection.offset})", path, line=rejection.line
        )
    return EvidenceError(code, file.path, message, path)
