"""What a record must say, in the order in which users' scripts expect the findings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._core.text import Pointer, brief_json, quote, shorten
from stream_verify._core.timestamps import parse_timestamp
from stream_verify._core.types import ARRAY, FILLED_ARRAY, OBJECT, TEXT, is_number
from stream_verify._formats.sealed.record import (
    ACCESS,
    CALIBRATION,
    FREEZE,
    LEARNING,
    REVEAL,
    REVIEW,
    SEALED,
    ZONES,
    Declared,
    Event,
    Record,
    digest_of,
)

_MEMBERS = (
    *("schema_version", "evaluation_id", "sources", "authorized_input_ids", "calibration_target_id"),
    *("generated_output", "events", "retired_source_ids", "contamination_detected"),
)
_UNSAFE = "a path that is not relative, or that leaves the record's folder"

SafePath = Callable[[Any], str | None]


def check_record(document: dict[str, Any], record: Record, safe_path: SafePath) -> None:
    """Fills `record` with what later checks may rely on."""
    if unknown := sorted(document.keys() - _MEMBERS):
        record.fail("UNKNOWN_FIELD", (), f"unknown members: {', '.join(map(shorten, unknown))}")
    if missing := sorted(_MEMBERS - document.keys()):
        record.fail("MISSING_FIELD", (), f"missing members: {', '.join(missing)}")
        return
    version = document["schema_version"]
    if not is_number(version) or version != 1:
        record.fail("SCHEMA_VERSION", ("schema_version",), "schema_version must be 1", recorded=version)
    if not TEXT.holds(document["evaluation_id"]):
        record.fail("EVALUATION_ID", ("evaluation_id",), "evaluation_id must be a non-empty string")
    _check_sources(document["sources"], record, safe_path)
    _check_inputs(document["authorized_input_ids"], record)
    _check_target(document["calibration_target_id"], record)
    _check_events(document["events"], record)
    _check_milestones(record)
    _check_accesses(record)
    _check_retired(document["retired_source_ids"], record)
    if document["contamination_detected"] is not False:
        message = "contamination_detected must be false"
        record.fail("CONTAMINATION_DECLARED", ("contamination_detected",), message)
    _check_output(document["generated_output"], record, safe_path)


def _check_sources(sources: Any, record: Record, safe_path: SafePath) -> None:
    if not FILLED_ARRAY.holds(sources):
        record.fail("SOURCES", ("sources",), "sources must be a non-empty list")
        return
    for index, item in enumerate(sources):
        pointer = ("sources", index)
        if not OBJECT.holds(item):
            record.fail("SOURCE_SHAPE", pointer, f"sources[{index}] is not an object")
        elif not TEXT.holds(item.get("id")):
            record.fail("SOURCE_ID", (*pointer, "id"), f"sources[{index}] needs a non-empty string as its id")
        elif item["id"] in record.sources:
            record.fail("DUPLICATE_SOURCE", (*pointer, "id"), f"source {quote(item['id'])} is declared twice")
        else:
            record.sources[item["id"]] = _check_source(item, pointer, record, safe_path)


def _check_source(item: dict[str, Any], pointer: Pointer, record: Record, safe_path: SafePath) -> Declared:
    name = f"source {quote(item['id'])}"
    source = Declared(name, pointer, item.get("zone"), safe_path(item.get("path")), digest_of(item))
    for is_wrong, code, member, fault in (
        (source.zone not in ZONES, "SOURCE_ZONE", "zone", f"a zone that is none of {', '.join(ZONES)}"),
        (source.path is None, "SOURCE_PATH", "path", _UNSAFE),
        (source.digest is None, "SOURCE_DIGEST", "sha256", "no sha256 of 64 characters"),
    ):
        if is_wrong:
            record.fail(code, (*pointer, member), f"{name} has {fault}", recorded=item.get(member, MISSING))
    return source


def _check_inputs(ids: Any, record: Record) -> None:
    member = "authorized_input_ids"
    if not ids or not _is_list_of_strings(ids):
        record.fail("AUTHORIZED_INPUTS", (member,), f"{member} must be a non-empty list of strings")
        return
    for index, source_id in enumerate(ids):
        if record.inputs.setdefault(source_id, (member, index)) != (member, index):
            record.fail("DUPLICATE_INPUT", (member, index), f"input {quote(source_id)} is listed twice")
    for source_id, pointer in record.inputs.items():
        if source_id not in record.sources:
            record.fail("UNKNOWN_INPUT", pointer, f"input {quote(source_id)} is not a declared source")
        elif record.sources[source_id].zone != LEARNING:
            record.fail("INPUT_ZONE", pointer, f"input {quote(source_id)} is not in the learning zone")


def _check_target(target_id: Any, record: Record) -> None:
    record.target_id = target_id
    target, pointer = record.source(target_id), ("calibration_target_id",)
    if target is None:
        record.fail("CALIBRATION_TARGET", pointer, f"target {brief_json(target_id)} is not a declared source")
    elif target.zone != CALIBRATION:
        record.fail("CALIBRATION_ZONE", pointer, f"the target, {target.name}, is not in the calibration zone")


def _check_events(events: Any, record: Record) -> None:
    if not ARRAY.holds(events):
        record.fail("EVENTS", ("events",), "events must be a list")
        return
    for index, item in enumerate(events):
        pointer = ("events", index)
        if not OBJECT.holds(item) or not isinstance(item.get("type"), str):
            record.fail("EVENT_SHAPE", pointer, f"events[{index}] is not an object with a string as its type")
        elif (at := parse_timestamp(item.get("at"))) is None or not at.is_utc:
            message = f"events[{index}] needs an ISO 8601 time in UTC, such as 2026-03-02T09:30:00Z"
            record.fail("EVENT_TIME", (*pointer, "at"), message, recorded=item.get("at", MISSING))
        else:
            record.events.append(Event(pointer, item["type"], at, item.get("source_id")))


def _check_milestones(record: Record) -> None:
    def the_one(event_type: str, code: str) -> Event | None:
        found = [event for event in record.events if event.type == event_type]
        if len(found) != 1:
            record.fail(code, ("events",), f"there must be one {event_type} event, not {len(found)}")
        return found[0] if found else None

    record.freeze = freeze = the_one(FREEZE, "FREEZE_EVENT")
    review = the_one(REVIEW, "REVIEW_EVENT")
    record.reveal = reveal = the_one(REVEAL, "REVEAL_EVENT")
    if reveal and not _is_target(reveal.source_id, record):
        message = f"the reveal names {brief_json(reveal.source_id)}, which is not the calibration target"
        record.fail("REVEAL_TARGET", (*reveal.pointer, "source_id"), message)
    if freeze and review and reveal and not freeze.at < review.at < reveal.at:
        late = freeze if freeze.at >= review.at else review
        message = "the output must be frozen, then reviewed, and only then the target revealed"
        record.fail("FREEZE_ORDER", (*late.pointer, "at"), message)


def _check_accesses(record: Record) -> None:
    for event in record.events:
        if event.type == ACCESS:
            _check_access(event, record)
    for source_id, pointer in record.inputs.items():
        if source_id not in record.first_access:
            record.fail("INPUT_NOT_ACCESSED", pointer, f"input {quote(source_id)} has no access event")


def _check_access(event: Event, record: Record) -> None:
    source, pointer = record.source(event.source_id), (*event.pointer, "source_id")
    if source is None:
        message = f"an access names {brief_json(event.source_id)}, which is not a declared source"
        record.fail("ACCESS_SOURCE", pointer, message)
        return
    if event.at < record.first_access.setdefault(event.source_id, event).at:
        record.first_access[event.source_id] = event
    if source.zone == SEALED:
        record.fail("SEALED_ACCESS", pointer, f"sealed {source.name} was accessed")
    if source.zone == CALIBRATION and record.is_before_reveal(event):
        message = f"calibration {source.name} was accessed before any reveal"
        record.fail("PRE_REVEAL_ACCESS", (*event.pointer, "at"), message)
    if source.zone == CALIBRATION and not _is_target(event.source_id, record):
        message = f"calibration {source.name} was accessed, and is not the target"
        record.fail("WRONG_CALIBRATION", pointer, message)


def _check_retired(ids: Any, record: Record) -> None:
    member = "retired_source_ids"
    if _is_list_of_strings(ids):
        record.retired = ids
    else:
        record.fail("RETIRED_SOURCES", (member,), f"{member} must be a list of strings")
    if record.target_id not in record.retired:
        record.fail(
            "REVEALED_NOT_RETIRED", (member,), f"target {brief_json(record.target_id)} is not retired"
        )
    for index, source_id in enumerate(record.retired):
        if source_id not in record.sources:
            message = f"retired id {quote(source_id)} is not a declared source"
            record.fail("UNKNOWN_RETIRED", (member, index), message)


def _check_output(output: Any, record: Record, safe_path: SafePath) -> None:
    pointer = ("generated_output",)
    if not OBJECT.holds(output):
        record.fail("GENERATED_OUTPUT", pointer, "generated_output must be an object")
        return
    record.output = Declared("the output", pointer, None, safe_path(output.get("path")), digest_of(output))
    if record.output.path is None:
        recorded = output.get("path", MISSING)
        record.fail("OUTPUT_PATH", (*pointer, "path"), f"the output has {_UNSAFE}", recorded=recorded)


def _is_target(source_id: Any, record: Record) -> bool:
    # Only scalars are compared: two deeply nested values could exhaust the stack.
    return not isinstance(source_id, dict | list) and bool(source_id == record.target_id)


def _is_list_of_strings(value: Any) -> bool:
    return ARRAY.holds(value) and all(isinstance(item, str) for item in value)
