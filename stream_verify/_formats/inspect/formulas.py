"""Inspect's built-in metrics."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from stream_verify._core.runs import Direction
from stream_verify._core.text import quote
from stream_verify._core.types import ARRAY, BOOLEAN, OBJECT, Type, int_between, is_number, one_of
from stream_verify._formats import corpus_metrics
from stream_verify._formats.inspect import releases
from stream_verify._formats.inspect.items import Items, NotCheckable, Undefined
from stream_verify._runs.statistics import mean, standard_error, total, variance, wilson_bound
from stream_verify._scan.record import COUNT, STRING

_PLACEHOLDER = "{group_name}"
_MOST_NESTED = 4
_RESAMPLES, _FEWEST_RESAMPLES = 1000, 100
_BAND = 6  # standard deviations, within which a bootstrap must lie
_SPREAD = re.compile(r"(?i)stderr|std_?dev|(?<![a-z])(std|sem?|var|variance|ci)(?![a-z])")

PERPLEXITIES = ("perplexity_per_token", "perplexity_per_seq")
MEANS = ("accuracy", "mean")
Values = float | dict[str, float]  # A metric has one value, or several with names.


def is_spread(name: str, params: object) -> bool:
    """Whether a metric measures spread, and not quality. For a custom one, its name is all there is."""
    while name in ("grouped", "aggregate") and type(params) is dict:
        if type(inner := params.get("metric", params.get("agg"))) is not dict:
            break
        name, params = str(inner.get("name")), inner.get("params")
    return bool(_SPREAD.search(name))


def _mean(items: Items) -> float:
    return mean(items.numbers)


def _stderr(items: Items, cluster: str | None = None) -> float:
    clusters = None if cluster is None else items.clusters(cluster)
    if len(items if clusters is None else set(clusters)) > 1:
        return standard_error(items.numbers, clusters) if math.isfinite(_mean(items)) else math.nan
    return math.nan if clusters and items.release < releases.GUARDS_EDGE_CASES else 0.0


def _std(items: Items) -> float:
    return math.sqrt(variance(items.numbers))


def _var(items: Items) -> float:
    return variance(items.numbers, of_sample=items.release >= releases.VAR_DIVIDES_BY_ONE_LESS)


def _bootstrap_stderr(items: Items, **_: object) -> float:
    """The value that the bootstrap estimates: the population's standard deviation over √n."""
    return math.sqrt(variance(items.numbers, of_sample=False) / len(items))


def _student(items: Items, level: float, cluster: str | None) -> float:
    from stream_verify._runs.distributions import student_critical_value

    count = len(items if cluster is None else set(items.clusters(cluster)))
    return student_critical_value(level, max(1, count - 1))


def _ci(items: Items, level: float = 0.95, cluster: str | None = None, **_: object) -> Values:
    centre, margin = _mean(items), _student(items, level, cluster) * _stderr(items, cluster)
    return {"lower": centre - margin, "upper": centre + margin}


def _ci_wilson(items: Items, level: float = 0.95, cluster: str | None = None) -> Values:
    from stream_verify._runs.distributions import normal_critical_value

    if not all(0 <= number <= 1 for number in items.numbers):
        raise Undefined("a score is outside 0 to 1")
    share, size, z = _mean(items), float(len(items)), normal_critical_value(level)
    if cluster is not None:
        z, squared_error = _student(items, level, cluster), _stderr(items, cluster) ** 2
        if 0 < share < 1 and squared_error > 0:
            size = min(size, share * (1 - share) / squared_error)
    return {"lower": wilson_bound(share, size, -z), "upper": wilson_bound(share, size, z)}


def _frequency(items: Items, categories: list[Any] | None = None, normalize: bool = True) -> Values:
    counts = dict.fromkeys(map(str, categories or ()), 0) | Counter(map(str, items.values))
    return {name: count / (len(items) if normalize else 1) for name, count in counts.items()}


def groups_by_name(
    items: Items, group_key: str, name_template: str = _PLACEHOLDER, **_: object
) -> dict[str, str]:
    """For the name of each figure of `grouped` that is about one group, the name of that group."""
    return {name_template.replace(_PLACEHOLDER, name): name for name in items.groups(group_key)}


def _grouped(
    items: Items,
    metric: Formula,
    group_key: str,
    all: str | bool = "samples",
    all_label: str = "all",
    **naming: str,
) -> Values:
    def single_value(members: Items) -> float:
        if isinstance(value := metric(members), dict):
            raise Undefined("the metric inside it has several values")
        return value

    groups, names = items.groups(group_key), groups_by_name(items, group_key, **naming)
    values = {name: single_value(groups[group]) for name, group in names.items()}
    if not all:
        return values
    return {all_label: single_value(items) if all == "samples" else mean(list(values.values()))} | values


def aggregated_items(items: Items, key: str, on_missing: str = "error", **_: object) -> Items:
    if not items.are_objects:
        raise Undefined("a score is not an object")
    return items.of_key_or_zero(key) if on_missing == "zero" else items.of_key(key, skips_null=True)


def _aggregate(items: Items, agg: Formula, **selection: str) -> Values:
    return agg(aggregated_items(items, **selection))


def perplexity(sums: corpus_metrics.Sums) -> float:
    """From the summed log probabilities and their weight. With no token there is none."""
    return corpus_metrics.perplexity(sums) if sums.get(1) else math.nan


def perplexity_terms(name: str, items: Items) -> list[tuple[float, float]]:
    """For each item, what it adds to the two sums that `perplexity` takes."""
    pairs = items.token_counts()
    if name == "perplexity_per_token":
        return pairs
    return [(log_probs / count, 1.0) if count > 0 else (0.0, 0.0) for log_probs, count in pairs]


def _perplexity(name: str, items: Items) -> float:
    return perplexity(dict(enumerate(map(total, zip(*perplexity_terms(name, items), strict=True)))))


_LEVEL = Type("", lambda value: is_number(value) and 0 < value < 1)
_TEMPLATE = Type(
    "", lambda value: STRING.holds(value) and not set("{}") & set(value.replace(_PLACEHOLDER, ""))
)
_ALL = Type("", lambda value: value is False or value in ("samples", "groups"))
_INTERVAL = {"level": _LEVEL, "cluster": STRING}
_BOOTSTRAP = {"num_samples": int_between(_FEWEST_RESAMPLES, 2**63), "seed": COUNT}

# For each metric: its function, the arguments that it needs, and those that it may have. An argument that
# is an object is another metric.
_BUILT_IN: dict[str, tuple[Callable[..., Values], dict[str, Type], dict[str, Type]]] = {
    **{name: (_mean, {}, {}) for name in MEANS},
    "var": (_var, {}, {}),
    "std": (_std, {}, {}),
    "stderr": (_stderr, {}, {"cluster": STRING}),
    "bootstrap_stderr": (_bootstrap_stderr, {}, _BOOTSTRAP),
    "bootstrap_std": (_bootstrap_stderr, {}, _BOOTSTRAP),
    "ci": (_ci, {}, _INTERVAL | {"method": one_of("t"), "num_samples": COUNT, "seed": COUNT}),
    "ci_wilson": (_ci_wilson, {}, _INTERVAL),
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
    **{name: (partial(_perplexity, name), {}, {}) for name in PERPLEXITIES},
}


class Formula:
    """A built-in metric with its arguments. Raises `NotCheckable` for anything else."""

    def __init__(self, name: object, params: object, depth: int = 0) -> None:
        if type(name) is not str or type(params) is not dict or depth > _MOST_NESTED:
            raise NotCheckable("the metric inside it is not described")
        if name == "ci" and params.get("method") == "bootstrap":
            raise NotCheckable("it is random")
        if name not in _BUILT_IN:
            raise NotCheckable(f"there is no formula for {quote(name)}")
        self.name = name
        self.inner: Formula | None = None
        self.arguments: dict[str, Any] = {key: value for key, value in params.items() if value is not None}
        self._function, required, optional = _BUILT_IN[name]
        for key in required | self.arguments:
            wanted, value = required.get(key) or optional.get(key), self.arguments.get(key)
            if wanted is None or not wanted.holds(value):
                raise NotCheckable(f"its argument {quote(key)} cannot be applied")
            if isinstance(value, dict):
                self.inner = Formula(value.get("name"), value.get("params") or {}, depth + 1)
                self.arguments[key] = self.inner
        self.all_label: str = self.arguments.get("all_label", "all")  # of `grouped`

    @property
    def innermost(self) -> Formula:
        """The metric inside any `grouped` or `aggregate`."""
        return self.inner.innermost if self.inner else self

    def innermost_items(self, items: Items) -> Items:
        """What that metric sees, over all groups."""
        parts = aggregated_items(items, **self.arguments) if self.name == "aggregate" else items
        return self.inner.innermost_items(parts) if self.inner else items

    @property
    def uses_numbers(self) -> bool:
        return self.innermost.name not in ("frequency", *PERPLEXITIES)

    @property
    def direction(self) -> Direction | None:
        """A log records none, but those of some built-in metrics are known."""
        name = self.innermost.name
        return "higher" if name in MEANS else "lower" if name in PERPLEXITIES else None

    @property
    def band(self) -> float:
        """For a bootstrap, the share of our value by which an honest figure can differ. Otherwise 0."""
        if not self.innermost.name.startswith("bootstrap_"):
            return 0.0
        return _BAND / math.sqrt(2 * self.innermost.arguments.get("num_samples", _RESAMPLES))

    def __call__(self, items: Items) -> Values:
        return self._function(items, **self.arguments) if items else math.nan
