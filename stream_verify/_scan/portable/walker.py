"""Walk ijson's events: apply the limits on keys and depth, find duplicate keys, and route each token."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from stream_verify._core.limits import JsonLimits
from stream_verify._core.text import Pointer
from stream_verify._scan.portable.abridger import Abridger
from stream_verify._scan.portable.selector import Refusal, Route, Selector
from stream_verify._scan.shape import Shape

# An open container. It is a plain tuple because one is made for each.
_Frame = tuple[
    set[str] | None,  # its keys, or None for an array
    Any,  # the current key or index; None between two members
    Route,  # its own
    Route,  # the current value's
    str,  # the comma before the next value that it passes on
    int,  # how many more keys the limits allow
    int,  # and how many more bytes of keys
]

_LITERALS = {None: "null", True: "true", False: "false"}


class Walker:
    def __init__(self, shape: Shape, limits: JsonLimits) -> None:
        self._limits = limits
        self.selector = Selector(shape, limits)
        document = self.selector.document
        self.outer: list[_Frame] = []  # The first stands for the document.
        self._top: _Frame = (None, 0, document, document.other, "", limits.key_count, limits.key_bytes)

    def path(self, reason: str) -> Pointer:
        frames = [*self.outer, self._top]
        if reason == "value_too_large":  # Name the whole row, or the whole value that the shape describes.
            for depth, (_, _, container, *_) in enumerate(frames):
                if container.row or container.other is container:
                    return _steps(frames[1 : depth + bool(container.row)])
        return _steps(frames[1:])

    def abridger_of_next_value(self) -> Abridger | None:
        """None if a key comes next, or if the value's strings are not abridged."""
        _, step, _, route, *_ = self._top
        return None if step is None else route.abridger

    def walk(self, events: Iterator[tuple[str, Any]], numbers: dict[str, str]) -> None:
        """Walk until the events run out or a value at the top level ends.

        This loop runs once for each token, so its state is in local variables, and it makes few calls."""
        outer, selector, depth = self.outer, self.selector, self._limits.depth
        keys, step, container, route, comma, key_room, byte_room = self._top
        longest_key = self._limits.one_key_bytes - len('""')
        try:
            for event, value in events:
                if keys is None:
                    if route.key_out is not None and event != "end_array":
                        route.key_out.append(comma)
                        comma = ","
                elif event == "map_key":
                    name, length = value, len(value)
                    if length > longest_key:
                        raise Refusal("key_too_long")
                    if "\\" in value:
                        length = len(name := _unescape(value))
                    key_room -= 1
                    byte_room -= length
                    if key_room < 0 or byte_room < 0:
                        raise Refusal("too_many_keys")
                    step = name
                    if name in keys:
                        raise Refusal("duplicate")
                    keys.add(name)
                    if container.members:
                        route = container.members.get(name, container.other)
                    if route.key_out is not None:
                        route.key_out.append(f'{comma}"{value}":')
                        comma = ","
                    continue

                if value is not None or event == "null":
                    if route.out is None:
                        pass
                    elif event == "string":
                        route.out.append(route.abridger.finish(value) if route.abridger else f'"{value}"')
                    elif event == "number":
                        route.out.append(numbers.get(text := str(value), text))
                    else:
                        route.out.append(_LITERALS[value])
                elif event == "start_map" or event == "start_array":
                    if len(outer) == depth:
                        raise Refusal("too_deep")
                    outer.append((keys, step, container, route, comma, key_room, byte_room))
                    if event == "start_map":
                        keys, step, container = set(), None, route.in_object
                    else:
                        keys, step, container = None, 0, route.in_array
                    if route.out is not None:
                        route.out.append("[" if keys is None else "{")
                    if container.row:
                        selector.begin_table(_steps(outer[1:]), container.row)
                    route, comma = container.other, ""
                    continue
                else:
                    if container.out is not None:
                        container.out.append("]" if keys is None else "}")
                    if container.row:
                        selector.hand_over_rows()
                    keys, step, container, route, comma, key_room, byte_room = outer.pop()

                if route.end is not None:
                    route.end()
                if keys is not None:
                    step = None
                elif outer:
                    step += 1
                else:
                    break
            selector.pause()
        finally:
            self._top = keys, step, container, route, comma, key_room, byte_room


def _as_text(key: str) -> str:
    return key.encode("latin-1").decode()


def _unescape(key: str) -> str:
    text: str = json.loads(f'"{_as_text(key)}"')
    return text.encode().decode("latin-1")


def _steps(frames: list[_Frame]) -> Pointer:
    return tuple(step if keys is None else _as_text(step) for keys, step, *_ in frames if step is not None)
