"""Read the task configurations that lm-eval ships, in the form in which a results file records them."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]


class _Function(str):
    """The value of a `!function` tag, such as `utils.doc_to_text`."""


class _Loader(yaml.CSafeLoader):  # type: ignore[misc]
    pass


_Loader.add_constructor("!function", lambda _, node: _Function(node.value))


def shipped_tasks(folder: Path) -> Iterator[dict[str, Any]]:
    """The configuration of each task below `folder`. No code of a task is imported."""
    names = set()
    for path in sorted(folder.rglob("*.yaml")):
        config = _configuration(path)
        if type(config.get("task")) is str and config["task"] not in names:
            names.add(config["task"])
            yield config


@cache
def _configuration(path: Path) -> dict[str, Any]:
    config = _with_sources(yaml.load(path.read_bytes(), _Loader) or {}, path.parent)
    included = config.pop("include", [])
    merged: dict[str, Any] = {}
    for name in [included] if type(included) is str else included:
        merged |= _configuration((path.parent / name).resolve())
    return merged | dict(config)


def _with_sources(value: Any, folder: Path) -> Any:
    """lm-eval records a function as its source text."""
    if isinstance(value, _Function):
        module, _, name = value.rpartition(".")
        return _sources(folder / f"{module.replace('.', '/')}.py").get(name, f"<function {name}>")
    if type(value) is dict:
        return {key: _with_sources(each, folder) for key, each in value.items()}
    return [_with_sources(each, folder) for each in value] if type(value) is list else value


@cache
def _sources(path: Path) -> dict[str, str]:
    text = path.read_text("utf-8") if path.is_file() else ""
    lines = text.split("\n")
    return {
        node.name: "\n".join(lines[node.lineno - 1 : node.end_lineno]) + "\n"
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
