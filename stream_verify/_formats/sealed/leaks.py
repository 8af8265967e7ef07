"""Leaks that a well-formed record can still hide. These findings follow the format's own."""

from __future__ import annotations

from collections.abc import Sequence

from stream_verify._core.text import quote
from stream_verify._formats.sealed.paths import KnownFiles
from stream_verify._formats.sealed.record import CALIBRATION, EVENT_TYPES, LEARNING, SEALED, SealedRecord
from stream_verify._formats.sealed.times import Timestamp

# By digest: when it was first revealed and retired, and by which record.
Retirements = dict[str, tuple[Timestamp, str]]


def retirements_of(records: Sequence[SealedRecord]) -> Retirements:
    first: Retirements = {}
    for record in records:
        for source in map(record.source, record.retired):
            if record.reveal and source and source.digest:
                retirement = (record.reveal.at, record.file)
                first[source.digest] = min(retirement, first.get(source.digest, retirement))
    return first


def check_leaks(record: SealedRecord, retirements: Retirements) -> None:
    _check_aliases(record)
    _check_reuse(record, retirements)
    _warn_of_early_and_late_access(record)
    _warn_of_ignored_events(record)
    _warn_of_target(record)


def _check_aliases(record: SealedRecord) -> None:
    # S27: no other entry is a sealed source under another name.
    sealed = KnownFiles(source._replace(name=f"sealed {source.name}") for source in record.in_zone(SEALED))
    for file in filter(None, (record.output, *record.sources.values())):
        alias = sealed.name_of(file.path, file.digest) or record.unopened.get(file.pointer)
        if alias and file.zone != SEALED:
            message = f"{file.name} is {alias} under another name, so it was not opened"
            record.fail("SEALED_ALIAS", file.pointer, message)
    # S28: no learning source is a calibration source under another name.
    calibration = KnownFiles(record.in_zone(CALIBRATION))
    for source in record.in_zone(LEARNING):
        if alias := calibration.name_of(source.path, source.digest):
            message = f"learning {source.name} is calibration {alias} under another name"
            record.fail("CALIBRATION_ALIAS", source.pointer, message)


def _check_reuse(record: SealedRecord, retirements: Retirements) -> None:
    """S29: no source of a blind test was retired by an earlier record."""
    for source_id, source in record.sources.items():
        retirement = retirements.get(source.digest or "")
        is_blind = source.zone == SEALED or source_id == record.target_id
        if is_blind and retirement and record.reveal and retirement[0] < record.reveal.at:
            message = f"{source.name} serves in a blind test, but {retirement[1]} had retired it"
            record.fail("REUSED_RETIRED", (*source.pointer, "sha256"), message)


def _warn_of_early_and_late_access(record: SealedRecord) -> None:
    if record.freeze is None:
        return
    # S30: before the freeze, no learning source but an input is accessed.
    for source_id, event in record.first_access.items():
        is_unauthorized = record.sources[source_id].zone == LEARNING and source_id not in record.inputs
        if is_unauthorized and event.at < record.freeze.at:
            message = f"source {quote(source_id)} was accessed before the freeze, and is no authorized input"
            record.warn("UNAUTHORIZED_ACCESS", event.pointer, message)
    # S31: no input is first accessed after the freeze.
    for source_id, event in record.first_access.items():
        # An input from another zone has failed already, and its time would only be that fault again.
        is_input = source_id in record.inputs and record.sources[source_id].zone == LEARNING
        if is_input and event.at > record.freeze.at:
            message = f"input {quote(source_id)} was first accessed after the output was frozen"
            record.warn("INPUT_AFTER_FREEZE", event.pointer, message)


def _warn_of_ignored_events(record: SealedRecord) -> None:
    """S32: no ignored event names a source that may not be accessed at that time."""
    for event in record.events:
        source = None if event.type in EVENT_TYPES else record.source(event.source_id)
        forbidden_zones = (SEALED, CALIBRATION) if record.is_before_reveal(event) else (SEALED,)
        if source and source.zone in forbidden_zones:
            message = f"an event of the ignored type {quote(event.type)} names {source.zone} {source.name}"
            record.warn("UNKNOWN_EVENT_SOURCE", event.pointer, message)


def _warn_of_target(record: SealedRecord) -> None:
    target = record.source(record.target_id)
    if target is None:
        return
    # S33: the output is not a copy of the target.
    if record.output and target.digest and record.output.digest == target.digest:
        message = f"the output has the same digest as the target, {target.name}"
        record.warn("OUTPUT_IS_TARGET", (*record.output.pointer, "sha256"), message)
    # S34: the revealed target was accessed, and so hashed.
    is_revealed = record.reveal and record.reveal.source_id == record.target_id
    if is_revealed and record.target_id not in record.first_access:
        message = f"the target, {target.name}, has no access event, so its file was not hashed"
        record.warn("TARGET_NOT_CHECKED", target.pointer, message)
