"""Short, single-line forms of values that came from evidence."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

from stream_verify._core.urls import hide_secrets

SHOWN_CHARACTERS = 200
_SHOWN_VALUES = 40
_NAMES_SHOWN = 5

# The keys and indexes that lead to a value.
Pointer = tuple[str | int, ...]


def shorten(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "..."


def printable(text: str) -> str:
    """Spell out whatever could move a cursor, start a line or reorder text."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def quote(text: str) -> str:
    return printable(json.dumps(shorten(hide_secrets(text)), ensure_ascii=False))


def describe_setting(value: str | float | bool | None) -> str:
    return "unset" if value is None else quote(value) if isinstance(value, str) else str(value).lower()


def json_pointer(path: Pointer) -> str:
    return "".join(
        "/" + shorten(hide_secrets(str(step))).replace("~", "~0").replace("/", "~1") for step in path
    )


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_some(names: Iterable[str]) -> str:
    """The first few, for a message."""
    first = list(islice(names, _NAMES_SHOWN + 1))
    return ", ".join(first[:_NAMES_SHOWN]) + (", ..." if len(first) > _NAMES_SHOWN else "")


def unused_name(name: str, uses: dict[str, int], mark: str = "#") -> str:
    """The name, or if that is taken `name#2`, `name#3` and so on. `uses` keeps track from call to call."""
    unused = name
    while unused in uses:
        uses[name] += 1
        unused = f"{name}{mark}{uses[name]}"
    uses[unused] = 1
    return unused


def nearest_hint(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(shorten(name), list(known), n=1, cutoff=0)
    return f"; the nearest is {quote(nearest[0])}" if nearest else ""


def brief_json(value: Any) -> str:
    """`value` as JSON. One that is long, or that JSON cannot hold, becomes a description."""
    if isinstance(value, str):
        return json.dumps(shorten(hide_secrets(value)))
    try:
        if _has_few_values(value):
            text = json.dumps(value, allow_nan=False)
            if len(text) <= SHOWN_CHARACTERS and hide_secrets(text) == text:
                return text
    except (TypeError, ValueError):  # TOML has dates, infinities and integers of any length
        pass
    if isinstance(value, dict):
        return json.dumps(f"(an object of {count_of(len(value), 'member')})")
    if isinstance(value, list):
        return json.dumps(f"(an array of {count_of(len(value), 'item')})")
    return json.dumps("(a very long number)" if isinstance(value, int) else f"({value})")


def _has_few_values(value: Any) -> bool:
    values = [value]
    for item in values:
        if isinstance(item, dict | list):
            if len(values) + len(item) > _SHOWN_VALUES:
                return False
            values.extend(item.values() if isinstance(item, dict) else item)
    return True
