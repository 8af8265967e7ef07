"""The members of a log that the rules read, with their types. The rest is proved to be JSON and dropped."""

from __future__ import annotations

import math
from collections.abc import Iterable

from stream_verify._core.limits import KIB, JsonLimits
from stream_verify._core.types import ARRAY, BOOLEAN, OBJECT, Type, int_between
from stream_verify._formats.inspect.limits import JSON_LIMITS
from stream_verify._formats.inspect.values import VALUE
from stream_verify._scan.record import (
    ANY,
    COUNT,
    STRING,
    Declarable,
    Declaration,
    Table,
    abridged,
    array_of,
    clipped,
    column,
    map_of,
    optional,
    record,
    shaped,
    table_of,
)
from stream_verify._scan.selection import Selection
from stream_verify._scan.shape import Shape, items, tagged_items

# A longer string of a question ends in its digest. To change this would change every `question_set`.
QUESTION_TEXT_BYTES = 200
ANSWER_TEXT_BYTES = 16 * KIB
# The members in which a part of a message can have its content
CONTENT_MEMBERS = ("text", "reasoning", "image", "audio", "video", "document", "data")


def selection(shape: Shape, limits: JsonLimits = JSON_LIMITS) -> Selection:
    """I5: a log is JSON, with `NaN` and `Infinity`."""
    return Selection(shape, limits, allows_nan=True)


def _part(*kept: str, **members: Declarable) -> Declaration:
    """An object that may be absent. The members in `kept` are optional, and have any type."""
    return optional(record(dict.fromkeys(kept, _ANYTHING), **members), {})


def _list(each: Declarable) -> Declaration:
    return optional(array_of(each), [])


_ANYTHING, _NAME, _COUNT = optional(ANY), optional(STRING), optional(COUNT)
_SHORT = optional(clipped(256))
_SHORT_NAME = optional(clipped(256, STRING))
_OPTIONS = optional(abridged(4 * KIB, OBJECT))
_ID = Type("an integer or a string", lambda value: type(value) in (int, str))  # (I4)
_EPOCH = int_between(0, 2**32 - 1)
_LIMIT = Type(
    "a count, or a pair of counts",
    lambda value: all(map(COUNT.holds, value if type(value) is list and len(value) == 2 else [value])),
)

_VALUE = optional(VALUE, math.nan)  # Null is NaN (I5).
SCORE = record(
    value=_VALUE,
    reason=optional(clipped(16)),
    history=_list(record(value=_VALUE, provenance=_part(author=_SHORT, reason=_SHORT))),
    metadata=_part(num_tokens=_SHORT, sum_log_probs=_SHORT),
)
_SCORE_EVENT = record(
    score=record(value=ANY),
    scorer=ANY,
    scorer_args=abridged(4 * KIB),
    intermediate=ANY,
    target=abridged(QUESTION_TEXT_BYTES),
)
_SCORE_EVENTS = column(optional(shaped(tagged_items("event", ["score"], _SCORE_EVENT.shape), ARRAY), []))
_CONTENT = array_of(record(dict.fromkeys(CONTENT_MEMBERS, ANY)))
_MESSAGES = array_of(
    record(role=ANY, content=_CONTENT, tool_calls=array_of(record(function=ANY, arguments=ANY)))
)
_REPLY = record(message=record(content=array_of(record(text=ANY))))


def sample_table(metadata_keys: Iterable[str], *, with_answers: bool) -> Table:
    """`metadata_keys` are those that metrics group or cluster by."""
    answer = abridged(ANSWER_TEXT_BYTES)
    score = record(SCORE.members, answer=answer) if with_answers else SCORE
    output = abridged(ANSWER_TEXT_BYTES, record(completion=ANY, choices=array_of(_REPLY)))
    return table_of(
        record(
            {"output": column(output)} if with_answers else {},
            id=column(_ID),
            epoch=column(_EPOCH),
            scores=column(optional(shaped(map_of(score).shape, OBJECT), {})),
            events=_SCORE_EVENTS,
            transcript=_part(events=_SCORE_EVENTS),  # where early releases kept them
            input=column(abridged(QUESTION_TEXT_BYTES, _MESSAGES)),
            choices=column(abridged(QUESTION_TEXT_BYTES)),
            target=column(abridged(QUESTION_TEXT_BYTES)),
            attachments=column(abridged(QUESTION_TEXT_BYTES)),
            metadata=optional(record(dict.fromkeys(metadata_keys, column(abridged(4 * KIB)))), {}),
            model_usage=column(ANY),
            role_usage=column(ANY),
            error=optional(shaped(record(message=clipped(KIB)).shape)),
            error_retries=optional(shaped(items(record().shape))),
            limit=optional(record(type=_SHORT_NAME)),
            invalidation=optional(shaped(record().shape)),
        )
    )


SUMMARIES = table_of(
    record(
        id=column(_ID),
        epoch=column(_EPOCH),
        scores=column(optional(shaped(map_of(record(value=ANY)).shape, OBJECT), {})),
        error=optional(clipped(8)),
    )
)
PLANNED_IDS = table_of(_ID)
EARLY_STOPS = table_of(record(id=column(_ID), epoch=column(_EPOCH)))
REDUCED_VALUES = table_of(record(sample_id=column(_ID), value=column(optional(VALUE))))
REDUCTIONS = _list(record(scorer=STRING, reducer=_NAME, samples=optional(REDUCED_VALUES)))
SHARDS = optional(
    record(sample_count=_COUNT, selection=_NAME, ledger=_list(record(shard=STRING, log=STRING, size=_COUNT)))
)

_PACKAGES = _part(inspect_ai=_SHORT)
START = record(eval=_part("task", "model", "run_id", packages=_PACKAGES))
CANDIDATE_CONFIG = (
    *("message_limit", "max_messages", "token_limit", "turn_limit", "time_limit", "working_limit"),
    *("cost_limit", "fail_on_error", "retry_on_error"),
)
MODEL_ARGS = ("revision", "dtype", "torch_dtype", "quantization")  # The others can be credentials.
_EVAL = record(
    dict.fromkeys(("created", "run_id", "eval_id", "task_id", "eval_set_id"), _SHORT_NAME),
    task=clipped(4 * KIB, STRING),
    model=clipped(4 * KIB, STRING),
    task_version=_SHORT,
    task_args=optional(OBJECT, {}),
    packages=_PACKAGES,
    dataset=_part(name=_SHORT_NAME, samples=_COUNT, sample_ids=optional(PLANNED_IDS)),
    config=_part(
        *CANDIDATE_CONFIG,
        epochs=_COUNT,
        epochs_reducer=optional(array_of(STRING)),
        limit=optional(_LIMIT),
        sample_id=_SHORT,
        score_on_error=optional(BOOLEAN),
    ),
    scorers=_list(record(name=STRING, score_name=_NAME, options=_OPTIONS, metrics=_ANYTHING)),
    metrics=_ANYTHING,
    model_generate_config=_OPTIONS,
    model_args=_part(*MODEL_ARGS),
    model_roles=optional(abridged(4 * KIB, OBJECT), {}),
    shards=SHARDS,
)
_FIGURE = record(name=STRING, group=_NAME, params=optional(OBJECT, {}), value=_ANYTHING)
_RESULT = record(
    name=STRING,
    scorer=_NAME,
    reducer=_NAME,
    params=_OPTIONS,
    scored_samples=_COUNT,
    unscored_samples=_COUNT,
    metrics=optional(map_of(_FIGURE), {}),
)
HEADER = record(
    version=_ANYTHING,
    status=_SHORT,
    invalidated=optional(BOOLEAN, False),
    total_samples=_COUNT,
    eval=_EVAL,
    plan=_part(steps=_list(record(solver=_SHORT_NAME, params=_OPTIONS)), config=_OPTIONS),
    results=_part(
        total_samples=_COUNT,
        completed_samples=_COUNT,
        logged_samples=_COUNT,
        headline=optional(OBJECT),
        early_stopping=_part(early_stops=optional(EARLY_STOPS)),
        scores=_list(_RESULT),
        sample_reductions=REDUCTIONS,
    ),
    stats=_part("model_usage", "role_usage"),
)


def whole_log(samples: Declarable = ARRAY) -> Declaration:
    """A log in its `.json` form."""
    return record(HEADER.members, samples=optional(samples), reductions=REDUCTIONS)
