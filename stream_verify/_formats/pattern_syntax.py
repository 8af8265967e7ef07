"""Compile a pattern from the evidence, and work out from its parse tree what a search with it can cost.

`re` and `regex` differ in syntax, and in which characters are letters and spaces. So `re` parses the pattern,
and the tree is written out again in terms that mean the same to `regex`.
"""

from __future__ import annotations

import math
import re
import sys
import warnings
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

PATTERN_CHARACTERS = 2_000
PATTERN_NODES = 5_000  # `regex` compiles a copy of a repeated part for each repeat that is required.
TEXT_CHARACTERS = 1_000_000
_BACKTRACKING_NODES = 200_000  # Each pass through a repeated group is remembered, until the match ends.
_HIGHEST_DEGREE = 20  # Past it, the number of steps is too large to matter.
_LONGEST_FOR_RE = 20_000  # `findall` keeps every match in a text.

_parser = import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

_WORD = r"[\p{L}\p{N}_]"
_CLASSES = {"DIGIT": r"\d", "SPACE": r"\s\x1c-\x1f", "WORD": _WORD[1:-1]}
_ASCII_CLASSES = {"DIGIT": "0-9", "SPACE": r"\t-\r ", "WORD": "0-9A-Za-z_"}
_ONE_CHARACTER = {"LITERAL", "NOT_LITERAL", "ANY", "IN"}
_REPEATS = {"MAX_REPEAT": "", "MIN_REPEAT": "?", "POSSESSIVE_REPEAT": "+"}


class _Part(NamedTuple):
    """A part of a pattern. In n characters it can match in at most `ways` * n ** `degree` ways."""

    text: str
    node_count: int = 1
    ways: float = 1
    degree: float = 0
    repeated_nodes: int = 0  # those inside groups that repeat
    takes_space: bool = False  # whether it may match a space


class _TooCostly(Exception):
    pass


class Compiled:
    def __init__(self, for_re: re.Pattern[str], whole: _Part) -> None:
        self.for_re = for_re
        self.node_count = whole.node_count + 1
        # A search in a text no longer than this has bounded memory.
        self.longest_text = (
            _BACKTRACKING_NODES // whole.repeated_nodes if whole.repeated_nodes else TEXT_CHARACTERS
        )
        self.takes_space = whole.takes_space
        self._whole = whole

    def most_steps(self, length: int) -> float:
        """Of a search by `re` in a text of this length: it tries each way to match, at each place."""
        if length > _LONGEST_FOR_RE or self._whole.degree > _HIGHEST_DEGREE:
            return math.inf
        return self._whole.ways * self.node_count * math.pow(length + 1, self._whole.degree + 1)

    @cached_property
    def for_regex(self) -> Any:
        import regex

        compiled = regex.compile(f"(?V1{'i' * bool(self.for_re.flags & re.I)}-f){self._whole.text}")
        regex.purge()  # Its own cache would keep 500 patterns of any size.
        return compiled


def compile_pattern(pattern: str) -> Compiled | None:
    """None if the pattern is not valid, or is past a limit."""
    if len(pattern) > PATTERN_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about syntax that a later Python may read in another way
            tree = _parser.parse(pattern)
            whole = _sequence(tree, tree.state.flags)
            return Compiled(re.compile(pattern), whole) if whole.node_count <= PATTERN_NODES else None
    except (_TooCostly, re.error, RecursionError, OverflowError, ValueError):
        return None


def _sequence(nodes: Any, flags: int) -> _Part:
    parts = [_node(kind.name, value, flags) for kind, value in nodes]
    return _Part(
        "".join(part.text for part in parts),
        sum(part.node_count for part in parts),
        math.prod(float(part.ways) for part in parts),
        sum(part.degree for part in parts),
        sum(part.repeated_nodes for part in parts),
        any(part.takes_space for part in parts),
    )


def _node(kind: str, value: Any, flags: int) -> _Part:
    if kind in _ONE_CHARACTER:
        size = sum(map(_size_in_class, value)) if kind == "IN" else 1
        return _Part(_character(kind, value, flags), size, takes_space=_may_be_space(kind, value))
    if kind in _REPEATS:
        least, most, nodes = value
        return _repeat(least, most, nodes, _REPEATS[kind], flags)
    if kind == "AT":
        return _Part(_anchor(value.name, flags), 10 if "BOUNDARY" in value.name else 1)
    if kind == "BRANCH":
        parts = [_sequence(each, flags) for each in value[1]]
        texts, counts, ways, degrees, repeated, spaces = zip(*parts, strict=True)
        text = f"(?:{'|'.join(texts)})"
        return _Part(text, sum(counts) + len(counts), sum(ways), max(degrees), sum(repeated), any(spaces))
    if kind == "SUBPATTERN":
        number, added, removed, nodes = value
        opening = "(" if number else "(?i:" if added & re.I else "(?-i:" if removed & re.I else "(?:"
        return _enclosed(opening, _sequence(nodes, (flags | added) & ~removed))
    if kind in ("ASSERT", "ASSERT_NOT"):
        inner = _sequence(value[1], flags)
        if inner.repeated_nodes:  # It could remember the whole text again at each place.
            raise _TooCostly
        return _enclosed(f"(?{'<' * (value[0] < 0)}{'=' if kind == 'ASSERT' else '!'}", inner)
    if kind == "ATOMIC_GROUP":
        return _enclosed("(?>", _sequence(value, flags))
    if kind == "GROUPREF":
        return _Part(rf"\g<{value}>", degree=1)
    raise _TooCostly


def _enclosed(opening: str, inner: _Part) -> _Part:
    return inner._replace(text=f"{opening}{inner.text})", node_count=inner.node_count + 1)


def _repeat(least: int, most: int, nodes: Any, suffix: str, flags: int) -> _Part:
    inner = _sequence(nodes, flags)
    text = f"(?:{inner.text}){{{least},{'' if most == _parser.MAXREPEAT else most}}}{suffix}"
    node_count = (inner.node_count + 1) * (least + 1)
    if most <= 1:
        return inner._replace(text=text, node_count=node_count, ways=inner.ways + 1)
    if len(nodes) == 1 and nodes[0][0].name in _ONE_CHARACTER:
        return inner._replace(text=text, node_count=node_count, degree=1)
    return inner._replace(text=text, node_count=node_count, degree=math.inf, repeated_nodes=node_count)


def _may_be_space(kind: str, value: Any) -> bool:
    if kind == "IN":
        return any(_may_be_space(each.name, item) for each, item in value)
    if kind in ("LITERAL", "RANGE"):
        lowest, highest = (value, value) if kind == "LITERAL" else value
        return bool(lowest <= ord(" ") <= highest)
    return kind != "CATEGORY" or value.name not in ("CATEGORY_DIGIT", "CATEGORY_WORD")


def _size_in_class(member: tuple[Any, Any]) -> int:
    """`re` compiles a range of characters one by one, up to U+FFFF."""
    kind, value = member
    return 1 + (min(int(value[1] - value[0]), 0xFFFF) // 256 if kind.name == "RANGE" else 0)


def _character(kind: str, value: Any, flags: int) -> str:
    if kind == "ANY":
        return "(?s:.)" if flags & re.S else "."
    if kind == "IN":
        return f"[{''.join(_character(each.name, item, flags) for each, item in value)}]"
    if kind == "CATEGORY":
        members = (_ASCII_CLASSES if flags & re.A else _CLASSES)[value.name.rpartition("_")[2]]
        return f"[^{members}]" if "_NOT_" in value.name else members
    if kind == "RANGE":
        return rf"\U{value[0]:08x}-\U{value[1]:08x}"
    return "^" if kind == "NEGATE" else rf"\U{value:08x}" if kind == "LITERAL" else rf"[^\U{value:08x}]"


def _anchor(name: str, flags: int) -> str:
    word = f"[{_ASCII_CLASSES['WORD']}]" if flags & re.A else _WORD
    return {
        "AT_BEGINNING": "(?m:^)" if flags & re.M else "^",
        "AT_END": "(?m:$)" if flags & re.M else "$",
        "AT_BEGINNING_STRING": r"\A",
        "AT_END_STRING": r"\Z",
        "AT_BOUNDARY": f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))",
        "AT_NON_BOUNDARY": f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}))",
    }[name]
