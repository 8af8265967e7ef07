"""What the rules read of a log. All the rest, transcripts above all, is proved to be JSON and dropped."""

from __future__ import annotations

from collections.abc import Iterable

from stream_verify._core.limits import KIB, JsonLimits
from stream_verify._formats.inspect.limits import JSON_LIMITS
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import DROP, KEEP, Shape, clip, items, members, table

_SHOWN = clip(256)  # text that is only shown, or a small value


def selection(shape: Shape, limits: JsonLimits = JSON_LIMITS) -> Selection:
    """I5: JSON with `NaN` and `Infinity`."""
    return Selection(shape, limits, allows_nan=True)


def only(*kept: str, **shapes: Shape) -> Shape:
    """An object, of which these members are read."""
    return members(dict.fromkeys(kept, KEEP) | shapes, others=DROP)


def _each_scorer(score: Shape) -> Shape:
    return members({}, others=score)


def samples(metadata_keys: Iterable[str]) -> Shape:
    edit = only("value", provenance=only(author=_SHOWN, reason=_SHOWN))
    log_probs = only(num_tokens=_SHOWN, sum_log_probs=_SHOWN)
    rest = {
        "epoch": KEEP,
        "scores": _each_scorer(only("value", reason=clip(16), history=items(edit), metadata=log_probs)),
        "metadata": only(*metadata_keys),
        "error": only(message=_SHOWN),
        "invalidation": only(),
    }
    return table({"id": KEEP, "model_usage": KEEP, "role_usage": KEEP}, rest, others=DROP)


SUMMARIES = table(
    {"id": KEEP}, {"epoch": KEEP, "scores": _each_scorer(only("value")), "error": clip(8)}, others=DROP
)
REDUCTIONS = items(
    only("scorer", "reducer", samples=table({"sample_id": KEEP}, {"value": KEEP}, others=DROP))
)

_NAMES = dict.fromkeys(("task", "model", "run_id"), clip(4 * KIB))
START = only(eval=only(**_NAMES))
HEADER = only(
    "version",
    "status",
    "invalidated",
    "total_samples",
    eval=only(
        "metrics",
        **_NAMES,
        created=_SHOWN,
        packages=only(inspect_ai=_SHOWN),
        dataset=only("samples", name=_SHOWN, sample_ids=table({}, {}, others=DROP)),
        config=only("epochs", "epochs_reducer", "limit", "log_samples", sample_id=_SHOWN),
        scorers=items(only("name", "score_name", "metrics")),
    ),
    results=only(
        "total_samples",
        "completed_samples",
        "logged_samples",
        "headline",
        early_stopping=only(early_stops=table({"id": KEEP}, {"epoch": KEEP}, others=DROP)),
        scores=items(only("scorer", "name", "reducer", "scored_samples", "unscored_samples", "metrics")),
        sample_reductions=REDUCTIONS,
    ),
    stats=only("model_usage", "role_usage"),
)


def json_log(metadata_keys: Iterable[str]) -> Shape:
    return only(**HEADER.members, samples=samples(metadata_keys), reductions=REDUCTIONS)
