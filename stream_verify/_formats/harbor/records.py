"""What the rules read of each file. Members that are not declared are allowed, and dropped."""

from __future__ import annotations

from stream_verify._core.types import BOOLEAN, OBJECT, TEXT, Type, is_number
from stream_verify._formats.harbor import limits
from stream_verify._scan import shape
from stream_verify._scan.record import (
    ANY,
    COUNT,
    IGNORED,
    STRING,
    array_of,
    clipped,
    map_of,
    optional,
    record,
    shaped,
    table_of,
    tagged_array_of,
)

USAGE = ("n_input_tokens", "n_cache_tokens", "n_output_tokens", "cost_usd")
OF_ONE_TRIAL = ("task", "trial_name", "job_id", "source_trial")  # in a config
TASK_FILTERS = ("n_tasks", "task_names", "exclude_task_names")
LATER_COUNTS = (  # from 0.6.2
    *("n_completed_trials", "n_errored_trials", "n_running_trials", "n_pending_trials"),
    *("n_cancelled_trials", "n_retries"),
)
COUNTS = (*LATER_COUNTS, "n_trials", "n_errors")
MESSAGE_BYTES = 4096

_NUMBER = Type("a number", is_number)
_NAME = shaped(shape.keep(limits.NAME_BYTES), TEXT)
_LABEL = optional(shaped(shape.keep(limits.NAME_BYTES), STRING))
_REWARDS = shaped(
    shape.keep(limits.REWARDS_BYTES),
    Type("names with numbers", lambda value: type(value) is dict and all(map(is_number, value.values()))),
)
_WORK = {  # of a trial, or of one of its steps
    "agent_result": optional(record(dict.fromkeys(USAGE, optional(_NUMBER)))),
    "verifier_result": optional(record(rewards=optional(_REWARDS))),
    "exception_info": optional(
        record(
            exception_type=_NAME,
            exception_message=optional(clipped(MESSAGE_BYTES, STRING), ""),
            policy=optional(record(has_valid_reward=optional(BOOLEAN)), {}),
        )
    ),
}
_ENTRY = record(
    n_trials=COUNT,
    n_errors=COUNT,
    metrics=optional(array_of(OBJECT), []),
    pass_at_k=optional(OBJECT),
    reward_stats=optional(map_of(shaped(shape.entries(shape.KEEP), OBJECT)), {}),
    exception_stats=optional(map_of(array_of(_NAME)), {}),
)

# H1: The summary and each trial's result have these members.
SUMMARY = record(
    id=_NAME,
    n_total_trials=COUNT,
    # Its usage is among the other members, so that a null differs from one that is absent.
    stats=map_of(clipped(64), {**dict.fromkeys(COUNTS, optional(COUNT)), "evals": map_of(_ENTRY)}),
    schema_version=optional(COUNT),
    started_at=_LABEL,
    finished_at=_LABEL,
)
TRIAL = record(
    _WORK,
    id=_NAME,
    trial_name=_NAME,
    task_name=_NAME,
    config=shaped(shape.keep(limits.CONFIG_BYTES), OBJECT),
    agent_info=record(name=_NAME, version=_LABEL, model_info=optional(record(name=_LABEL), {})),
    source=_LABEL,
    task_checksum=_LABEL,
    started_at=_LABEL,
    reward_valid=optional(BOOLEAN),
    step_results=optional(array_of(record(_WORK, step_name=_NAME))),
)

_DATASET = record(
    {**dict.fromkeys(("path", "name", "version", "ref"), optional(clipped(limits.NAME_BYTES, STRING)))}
    | dict.fromkeys((*TASK_FILTERS, "repo"), optional(clipped(16)))
)
JOB_CONFIG = map_of(
    optional(ANY),
    {
        "n_attempts": optional(COUNT, 1),
        "agents": optional(array_of(OBJECT), [{}]),
        "datasets": optional(array_of(_DATASET), []),
        "metrics": optional(array_of(record(type=optional(STRING, "mean"))), []),
        "retry": optional(record(max_retries=optional(COUNT, 0)), {}),
        "source_jobs": optional(clipped(16)),
        "tasks": IGNORED,
    },
)
TRIAL_CONFIG = shaped(shape.members(dict.fromkeys(OF_ONE_TRIAL, shape.DROP), others=shape.KEEP), OBJECT)
TRIAL_LOCK = record(task=optional(record(name=_LABEL, digest=_LABEL, source=_LABEL), {}))
JOB_LOCK = record(trials=table_of(TRIAL_LOCK), invocation=optional(ANY))

FAILED_TESTS = tagged_array_of("status", ["failed"], record(name=optional(clipped(MESSAGE_BYTES), "")))
TEST_REPORT = record(results=record(tests=FAILED_TESTS))
TRAJECTORY = record(steps=optional(clipped(len("null"))))  # Only whether it has any is kept.
