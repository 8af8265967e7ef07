"""Turn a format's settings into flat names with values that are safe to show and to pin."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Container, Mapping
from typing import Any

from blake3 import blake3

from stream_verify._core.runs import Scalar
from stream_verify._core.urls import hide_credentials, hide_secrets

HIDDEN = "(hidden)"
_LONGEST_SHOWN = 80
_DIGEST_BYTES = 8
_LARGEST_INTEGER = 2**63  # that TOML can hold
_DEEPEST = 50
_OF_A_TOKENIZER = r"(bos|eos|pad|sep|unk|stop|start|end)_token$"
_SECRET_NAME = (
    r"(?is)(api|access|secret|private|license|subscription).?key|(?-i:_KEY$)"
    rf"|^(?!(.*_)?{_OF_A_TOKENIZER}).*token$"
    r"|secret|passw|passphrase|credential|(?<![a-z])auth(?!or(?!iz))|bearer|cookie|headers|^env$"
)
# These also name plain options, such as `eos_token` or the `key` of a score. Those have short values.
_DOUBTFUL_NAME = r"(?i)^key$|token$|header|signature"
_LONGEST_PLAIN_TEXT, _LONGEST_PLAIN_NUMBER = 15, 3  # in characters


def safe_settings(values: Mapping[str, Any], shown: Container[str], prefix: str = "") -> dict[str, Scalar]:
    """Each of `values` that is not null, under `prefix` and its name.

    A value is spelt out only if its name is among `shown`, which a format knows to be safe, or if it is a
    Boolean or a number. Any other becomes a digest, so that a change still shows. What is named like a
    credential is left out even of that.
    """
    return {
        hide_secrets(f"{prefix}{name}"): _shown(value) if name in shown else _disguised(name, value)
        for name, value in sorted(values.items())
        if value is not None
    }


def digest_of(value: Any) -> str:
    """What stands for a value that is not to be shown."""
    return _digest(_as_text(value))


def has_hidden_part(setting: Scalar) -> bool:
    """Whether a value could change without its setting showing that."""
    return isinstance(setting, str) and ("hidden)" in setting or (":/" in setting and "***" in setting))


def _is_secret(name: str, value: Any) -> bool:
    if value is None or isinstance(value, bool):
        return False
    longest = _LONGEST_PLAIN_TEXT if isinstance(value, str) else _LONGEST_PLAIN_NUMBER
    is_short = not isinstance(value, dict | list) and len(str(value)) <= longest
    return bool(re.search(_SECRET_NAME, name) or (not is_short and re.search(_DOUBTFUL_NAME, name)))


def _shown(value: Any) -> Scalar:
    if isinstance(value, int) and abs(value) < _LARGEST_INTEGER:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    text = _as_text(value)
    if hide_credentials(text) != text:
        return _digest(text)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[: _LONGEST_SHOWN // 2]}... {_digest(text)}"


def _disguised(name: str, value: Any) -> Scalar:
    if _is_secret(name, value):
        return HIDDEN
    return _shown(value) if isinstance(value, int | float) else digest_of(value)


def _as_text(value: Any) -> str:
    plain = _without_secrets(value, _DEEPEST)
    return plain if isinstance(plain, str) else json.dumps(plain, sort_keys=True, ensure_ascii=False)


def _without_secrets(value: Any, depth_left: int) -> Any:
    if isinstance(value, dict | list) and not depth_left:
        return _digest(repr(value))
    if isinstance(value, dict):
        return {
            hide_secrets(key): HIDDEN if _is_secret(key, each) else _without_secrets(each, depth_left - 1)
            for key, each in value.items()
        }
    if isinstance(value, list):
        return [_without_secrets(each, depth_left - 1) for each in value]
    return hide_secrets(value) if isinstance(value, str) else value


def _digest(text: str) -> str:
    digest = blake3(text.encode()).hexdigest(_DIGEST_BYTES)
    return f"(digest {digest}, in part hidden)" if has_hidden_part(text) else f"(digest {digest})"
