"""Keep the values of a job's secret settings out of text that is shown, such as an exception's message."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from stream_verify._scan.shape import CLIPPED

_SECRET_PLACES = {"env", "kwargs", "mcp_servers", "base_url", "git_url", "invocation"}
_HIDDEN = "***"
_LONG = 8  # A shorter value could be part of any word, so it is hidden only where it stands alone.
_MOST_SEARCHED_FOR = 1_000
_MASK = "****"  # Harbor writes a value whose name looks secret as its ends around this.


def secrets_in(settings: Any) -> set[str]:
    """Each value below a secret place, at any depth, and its long parts, such as the key in "Bearer KEY"."""
    secrets, waiting = set(), [(settings, False)]
    while waiting:
        value, is_secret = waiting.pop()
        if isinstance(value, dict):
            waiting += ((inner, is_secret or name in _SECRET_PLACES) for name, inner in value.items())
        elif isinstance(value, list):
            waiting += ((inner, is_secret) for inner in value)
        elif is_secret and value not in (None, "") and not isinstance(value, bool):
            parts = re.split(r"""[\s=:/@&?,"'\\]+""", str(value))
            secrets |= {str(value), *(part for part in parts if len(part) >= _LONG)}
    return secrets


def redact(texts: Iterable[str], of_job: set[str], of_trial: set[str]) -> str:
    """The texts, joined, without either set of secrets."""
    if len(of_job) + len(of_trial) > _MOST_SEARCHED_FOR:
        return _HIDDEN
    # Where a text was cut short inside a secret, the start of the secret would be left.
    text = ", ".join(" ".join([*t.split(" ")[:-1], CLIPPED]) if t.endswith(CLIPPED) else t for t in texts)
    for secret in sorted(of_job | of_trial, key=len, reverse=True):
        start, mask, _ = secret.partition(_MASK)
        if mask and start:
            text = re.sub(rf"{re.escape(start)}\S+", _HIDDEN, text) if start in text else text
        elif len(secret) >= _LONG:
            text = text.replace(secret, _HIDDEN)
        elif secret in text:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", _HIDDEN, text)
    return text
