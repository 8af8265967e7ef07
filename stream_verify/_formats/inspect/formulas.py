"""I20: Inspect's built-in metrics."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from stream_verify._core.text import quote
from stream_verify._core.types import ARRAY, BOOLEAN, OBJECT, Type, is_number, one_of
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.fields import COUNT, STRING
from stream_verify._formats.inspect.values import is_nan, mean, to_float, total

HOLD_ANOTHER = ("grouped", "aggregate")
_PLACEHOLDER = "{group_name}"
_MOST_NESTED = 4


class Item(NamedTuple):
    """What a metric sees of one case, or of one sample where epochs are not reduced."""

    value: Any
    number: float
    metadata: Mapping[str, Any]
    score_metadata: Mapping[str, Any]


Items = list[Item]
Values = float | dict[str, float]  # A metric has one value, or several with names.


class NotCheckable(Exception):
    """Why a metric cannot be recomputed, whatever the samples hold."""


class Undefined(Exception):
    """Why these samples give the metric no value. Inspect would not have written one."""


def _numbers(items: Items) -> list[float]:
    return [item.number for item in items]


def _mean(items: Items, _: int) -> float:
    return mean(_numbers(items))


def _squares(items: Items) -> float:
    numbers = _numbers(items)
    centre = mean(numbers)
    return total([(number - centre) * (number - centre) for number in numbers])


def _var(items: Items, release: int) -> float:
    divisor = len(items) - (release >= releases.VAR_DIVIDES_BY_ONE_LESS)
    return _squares(items) / divisor if len(items) > 1 else 0.0


def _std(items: Items, _: int) -> float:
    return math.sqrt(_var(items, releases.NEWEST_TESTED))


def _split(items: Items, key: str, name_of: Callable[[Any], Any]) -> dict[Any, Items]:
    groups = defaultdict(list)
    for item in items:
        if key not in item.metadata:
            raise Undefined(f"a sample has no {quote(key)} in its metadata")
        groups[name_of(item.metadata[key])].append(item)
    return groups


def _clusters(items: Items, key: str) -> list[Items]:
    return list(
        _split(items, key, lambda value: str(value) if type(value) in (list, dict) else value).values()
    )


def _stderr(items: Items, release: int, cluster: str | None = None) -> float:
    if cluster is None:
        return _std(items, release) / math.sqrt(len(items))
    clusters, centre = _clusters(items, cluster), _mean(items, release)
    if len(clusters) == 1:
        return math.nan if release < releases.GUARDS_EDGE_CASES else 0.0
    deviations = [total([item.number - centre for item in members]) for members in clusters]
    squares = total([deviation * deviation for deviation in deviations])
    return math.sqrt(squares * len(clusters) / (len(clusters) - 1)) / len(items)


def _critical_value(items: Items, level: float, cluster: str | None) -> float:
    from stream_verify._formats.inspect.quantiles import student_critical_value

    return student_critical_value(
        level, max(1, len(items if cluster is None else _clusters(items, cluster)) - 1)
    )


def _ci(items: Items, release: int, level: float = 0.95, cluster: str | None = None, **_: object) -> Values:
    centre = _mean(items, release)
    margin = _critical_value(items, level, cluster) * _stderr(items, release, cluster)
    return {"lower": centre - margin, "upper": centre + margin}


def _ci_wilson(items: Items, release: int, level: float = 0.95, cluster: str | None = None) -> Values:
    from stream_verify._formats.inspect.quantiles import normal_critical_value

    if not all(0 <= item.number <= 1 for item in items):
        raise Undefined("a score is outside 0 to 1")
    share, size, z = _mean(items, release), float(len(items)), normal_critical_value(level)
    spread = share * (1 - share)
    if cluster is not None:
        z, variance = _critical_value(items, level, cluster), _stderr(items, release, cluster) ** 2
        if spread > 0 and variance > 0:
            size = min(size, spread / variance)
    centre, margin = share + z * z / (2 * size), z * math.sqrt(spread / size + z * z / (4 * size * size))
    scale = 1 + z * z / size
    return {"lower": max(0.0, (centre - margin) / scale), "upper": min(1.0, (centre + margin) / scale)}


def _frequency(items: Items, _: int, categories: list[Any] | None = None, normalize: bool = True) -> Values:
    counts = dict.fromkeys(map(str, categories or ()), 0) | Counter(str(item.value) for item in items)
    return {name: count / (len(items) if normalize else 1) for name, count in counts.items()}


def _grouped(
    items: Items,
    release: int,
    metric: Formula,
    group_key: str,
    all: str | bool = "samples",
    all_label: str = "all",
    name_template: str = _PLACEHOLDER,
) -> Values:
    def single_value(members: Items) -> float:
        if isinstance(value := metric(members, release), dict):
            raise Undefined("the metric inside it has several values")
        return value

    groups = _split(items, group_key, str)
    values = {
        name_template.replace(_PLACEHOLDER, name): single_value(groups[name]) for name in sorted(groups)
    }
    if not all:
        return values
    return {all_label: single_value(items) if all == "samples" else mean(list(values.values()))} | values


def _aggregate(items: Items, release: int, key: str, agg: Formula, on_missing: str = "error") -> Values:
    parts = []
    for item in items:
        if type(item.value) is not dict:
            raise Undefined("a score is not an object")
        value = item.value.get(key)
        value = 0.0 if value is None and on_missing == "zero" else value
        if value is not None and not is_nan(value):
            parts.append(Item(value, to_float(value, release), item.metadata, item.score_metadata))
    return agg(parts, release)


def _log_probs(items: Items) -> list[tuple[float, int]]:
    """The sum of log probabilities and the number of tokens, of each item that has both."""
    pairs = (
        (item.score_metadata.get("sum_log_probs"), item.score_metadata.get("num_tokens")) for item in items
    )
    return [
        (to_float(log_probs, releases.NEWEST_TESTED), int(tokens))
        for log_probs, tokens in pairs
        if log_probs is not None and is_number(tokens)
    ]


def _exp(power: float) -> float:
    try:
        return math.exp(power)
    except OverflowError:
        return math.inf


def _perplexity_per_token(items: Items, _: int) -> float:
    pairs = _log_probs(items)
    tokens = total([tokens for _, tokens in pairs])
    return _exp(-total([log_probs for log_probs, _ in pairs]) / tokens) if tokens else math.nan


def _perplexity_per_seq(items: Items, _: int) -> float:
    return _exp(mean([-log_probs / tokens for log_probs, tokens in _log_probs(items) if tokens > 0]))


_LEVEL = Type("", lambda value: is_number(value) and 0 < value < 1)
_TEMPLATE = Type(
    "", lambda value: STRING.holds(value) and not set("{}") & set(value.replace(_PLACEHOLDER, ""))
)
_ALL = Type("", lambda value: value is False or value in ("samples", "groups"))

# For each metric: its function, the arguments that it needs, and those that it may have. An argument that
# is an object is another metric.
_BUILT_IN: dict[str, tuple[Callable[..., Values], dict[str, Type], dict[str, Type]]] = {
    "accuracy": (_mean, {}, {}),
    "mean": (_mean, {}, {}),
    "var": (_var, {}, {}),
    "std": (_std, {}, {}),
    "stderr": (_stderr, {}, {"cluster": STRING}),
    "ci": (
        _ci,
        {},
        {"level": _LEVEL, "cluster": STRING, "method": one_of("t"), "num_samples": COUNT, "seed": COUNT},
    ),
    "ci_wilson": (_ci_wilson, {}, {"level": _LEVEL, "cluster": STRING}),
    "frequency": (_frequency, {}, {"categories": ARRAY, "normalize": BOOLEAN}),
    "grouped": (
        _grouped,
        {"metric": OBJECT, "group_key": STRING},
        {"all": _ALL, "all_label": STRING, "name_template": _TEMPLATE},
    ),
    "aggregate": (
        _aggregate,
        {"key": STRING, "agg": OBJECT},
        {"on_missing": one_of("error", "skip", "zero")},
    ),
    "perplexity_per_token": (_perplexity_per_token, {}, {}),
    "perplexity_per_seq": (_perplexity_per_seq, {}, {}),
}


class Formula:
    """A built-in metric with its arguments. Raises `NotCheckable` for anything else."""

    def __init__(self, name: object, params: object, depth: int = 0) -> None:
        if type(name) is not str or type(params) is not dict or depth > _MOST_NESTED:
            raise NotCheckable("the metric inside it is not described")
        if name.startswith("bootstrap_") or (name == "ci" and params.get("method") == "bootstrap"):
            raise NotCheckable("it is random")
        if name not in _BUILT_IN:
            raise NotCheckable(f"there is no formula for {quote(name)}")
        self.name = name
        self._function, required, optional = _BUILT_IN[name]
        self._arguments = {key: value for key, value in params.items() if value is not None}
        for key in required | self._arguments:
            wanted, value = required.get(key) or optional.get(key), self._arguments.get(key)
            if wanted is None or not wanted.holds(value):
                raise NotCheckable(f"its argument {quote(key)} cannot be applied")
            if isinstance(value, dict):
                self._arguments[key] = Formula(value.get("name"), value.get("params") or {}, depth + 1)

    def __call__(self, items: Items, release: int) -> Values:
        return self._function(items, release, **self._arguments) if items else math.nan
