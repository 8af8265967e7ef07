"""The rules for a record's log of events."""

from __future__ import annotations

from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._core.text import brief_json, quote
from stream_verify._core.types import ARRAY, OBJECT
from stream_verify._formats.sealed.record import (
    ACCESS,
    CALIBRATION,
    FREEZE,
    REVEAL,
    REVIEW,
    SEALED,
    Event,
    SealedRecord,
)
from stream_verify._formats.sealed.times import parse_timestamp


def check_events(events: Any, record: SealedRecord) -> None:
    _read_events(events, record)
    _check_freeze_review_and_reveal(record)
    for event in record.events:
        if event.type == ACCESS:
            _check_access(event, record)
    _check_inputs_were_accessed(record)


def _read_events(events: Any, record: SealedRecord) -> None:
    # S12: the events are a list.
    if not ARRAY.holds(events):
        record.fail("EVENTS", ("events",), "events must be a list")
        return
    # S13: each has a type and a time.
    for index, item in enumerate(events):
        pointer = ("events", index)
        if not OBJECT.holds(item) or not isinstance(item.get("type"), str):
            record.fail("EVENT_SHAPE", pointer, f"events[{index}] is not an object with a string as its type")
        elif (at := parse_timestamp(item.get("at"))) is None or not at.is_utc:
            message = f"events[{index}] needs an ISO 8601 time in UTC, such as 2026-03-02T09:30:00Z"
            record.fail("EVENT_TIME", (*pointer, "at"), message, recorded=item.get("at", MISSING))
        else:
            record.events.append(Event(pointer, item["type"], at, item.get("source_id")))


def _check_freeze_review_and_reveal(record: SealedRecord) -> None:
    def only_event(event_type: str, code: str) -> Event | None:
        found = [event for event in record.events if event.type == event_type]
        if len(found) != 1:
            record.fail(code, ("events",), f"there must be one {event_type} event, not {len(found)}")
        return found[0] if found else None

    # S14: there is one of each.
    record.freeze = freeze = only_event(FREEZE, "FREEZE_EVENT")
    review = only_event(REVIEW, "REVIEW_EVENT")
    record.reveal = reveal = only_event(REVEAL, "REVEAL_EVENT")
    # S15: the reveal names the target.
    if reveal and not _is_target(reveal.source_id, record):
        message = f"the reveal names {brief_json(reveal.source_id)}, which is not the calibration target"
        record.fail("REVEAL_TARGET", (*reveal.pointer, "source_id"), message)
    # S16: they happened in this order.
    if freeze and review and reveal and not freeze.at < review.at < reveal.at:
        late = freeze if freeze.at >= review.at else review
        message = "the output must be frozen, then reviewed, and only then the target revealed"
        record.fail("FREEZE_ORDER", (*late.pointer, "at"), message)


def _check_access(event: Event, record: SealedRecord) -> None:
    source, pointer = record.source(event.source_id), (*event.pointer, "source_id")
    # S17: an access names a source.
    if source is None:
        message = f"an access names {brief_json(event.source_id)}, which is not a declared source"
        record.fail("ACCESS_SOURCE", pointer, message)
        return
    if event.at < record.first_access.setdefault(event.source_id, event).at:
        record.first_access[event.source_id] = event
    # S18: it is not a sealed one.
    if source.zone == SEALED:
        record.fail("SEALED_ACCESS", pointer, f"sealed {source.name} was accessed")
    # S19: a calibration source waits for the reveal.
    if source.zone == CALIBRATION and record.is_before_reveal(event):
        message = f"calibration {source.name} was accessed before any reveal"
        record.fail("PRE_REVEAL_ACCESS", (*event.pointer, "at"), message)
    # S20: no calibration source but the target is accessed.
    if source.zone == CALIBRATION and not _is_target(event.source_id, record):
        message = f"calibration {source.name} was accessed, and is not the target"
        record.fail("WRONG_CALIBRATION", pointer, message)


def _check_inputs_were_accessed(record: SealedRecord) -> None:
    """S21: each input has an access."""
    for source_id, pointer in record.inputs.items():
        if source_id not in record.first_access:
            record.fail("INPUT_NOT_ACCESSED", pointer, f"input {quote(source_id)} has no access event")


def _is_target(source_id: Any, record: SealedRecord) -> bool:
    # Only scalars are compared: two deeply nested values could exhaust the stack.
    return not isinstance(source_id, dict | list) and bool(source_id == record.target_id)
