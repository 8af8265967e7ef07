"""What a record must say. The numbers are those of docs/formats/sealed.md, which is the order of findings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stream_verify._core.findings import MISSING
from stream_verify._core.text import Pointer, brief_json, quote, shorten
from stream_verify._core.types import ARRAY, FILLED_ARRAY, OBJECT, TEXT, is_number
from stream_verify._formats.sealed.events import check_events
from stream_verify._formats.sealed.record import (
    CALIBRATION,
    LEARNING,
    ZONES,
    DeclaredFile,
    SealedRecord,
    digest_of,
)

_MEMBERS = (
    *("schema_version", "evaluation_id", "sources", "authorized_input_ids", "calibration_target_id"),
    *("generated_output", "events", "retired_source_ids", "contamination_detected"),
)
_UNSAFE = "a path that is not relative, or that leaves the record's folder"

SafePath = Callable[[Any], str | None]


def check_record(document: dict[str, Any], record: SealedRecord, safe_path: SafePath) -> None:
    """Fills `record` with what later checks may rely on."""
    # S2: it has no other members.
    if unknown := sorted(document.keys() - _MEMBERS):
        record.fail("UNKNOWN_FIELD", (), f"unknown members: {', '.join(map(shorten, unknown))}")
    # S3: it has every member.
    if missing := sorted(_MEMBERS - document.keys()):
        record.fail("MISSING_FIELD", (), f"missing members: {', '.join(missing)}")
        return
    # S4: the version is 1.
    version = document["schema_version"]
    if not is_number(version) or version != 1:
        record.fail("SCHEMA_VERSION", ("schema_version",), "schema_version must be 1", recorded=version)
    # S5: the evaluation has an id.
    if not TEXT.holds(document["evaluation_id"]):
        record.fail("EVALUATION_ID", ("evaluation_id",), "evaluation_id must be a non-empty string")
    _check_sources(document["sources"], record, safe_path)
    _check_inputs(document["authorized_input_ids"], record)
    _check_target(document["calibration_target_id"], record)
    check_events(document["events"], record)
    _check_retired(document["retired_source_ids"], record)
    _check_contamination(document["contamination_detected"], record)
    _check_output(document["generated_output"], record, safe_path)


def _check_sources(sources: Any, record: SealedRecord, safe_path: SafePath) -> None:
    # S6: there are sources.
    if not FILLED_ARRAY.holds(sources):
        record.fail("SOURCES", ("sources",), "sources must be a non-empty list")
        return
    # S7: each is an object with an id of its own.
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


def _check_source(
    item: dict[str, Any], pointer: Pointer, record: SealedRecord, safe_path: SafePath
) -> DeclaredFile:
    """S8: a source has a zone, a safe path and a digest."""
    name = f"source {quote(item['id'])}"
    source = DeclaredFile(name, pointer, item.get("zone"), safe_path(item.get("path")), digest_of(item))
    for is_wrong, code, member, fault in (
        (source.zone not in ZONES, "SOURCE_ZONE", "zone", f"a zone that is none of {', '.join(ZONES)}"),
        (source.path is None, "SOURCE_PATH", "path", _UNSAFE),
        (source.digest is None, "SOURCE_DIGEST", "sha256", "no sha256 of 64 characters"),
    ):
        if is_wrong:
            record.fail(code, (*pointer, member), f"{name} has {fault}", recorded=item.get(member, MISSING))
    return source


def _check_inputs(ids: Any, record: SealedRecord) -> None:
    member = "authorized_input_ids"
    # S9: there are inputs, and each is listed once.
    if not ids or not _is_list_of_strings(ids):
        record.fail("AUTHORIZED_INPUTS", (member,), f"{member} must be a non-empty list of strings")
        return
    for index, source_id in enumerate(ids):
        if record.inputs.setdefault(source_id, (member, index)) != (member, index):
            record.fail("DUPLICATE_INPUT", (member, index), f"input {quote(source_id)} is listed twice")
    # S10: each is a learning source.
    for source_id, pointer in record.inputs.items():
        if source_id not in record.sources:
            record.fail("UNKNOWN_INPUT", pointer, f"input {quote(source_id)} is not a declared source")
        elif record.sources[source_id].zone != LEARNING:
            record.fail("INPUT_ZONE", pointer, f"input {quote(source_id)} is not in the learning zone")


def _check_target(target_id: Any, record: SealedRecord) -> None:
    """S11: the target is a calibration source."""
    record.target_id = target_id
    target, pointer = record.source(target_id), ("calibration_target_id",)
    if target is None:
        record.fail("CALIBRATION_TARGET", pointer, f"target {brief_json(target_id)} is not a declared source")
    elif target.zone != CALIBRATION:
        record.fail("CALIBRATION_ZONE", pointer, f"the target, {target.name}, is not in the calibration zone")


def _check_retired(ids: Any, record: SealedRecord) -> None:
    """S22: the retired ids are sources, and the target is among them."""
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


def _check_contamination(is_detected: Any, record: SealedRecord) -> None:
    """S23: the record declares no contamination."""
    if is_detected is not False:
        message = "contamination_detected must be false"
        record.fail("CONTAMINATION_DECLARED", ("contamination_detected",), message)


def _check_output(output: Any, record: SealedRecord, safe_path: SafePath) -> None:
    """S24: the output is an object with a safe path."""
    pointer = ("generated_output",)
    if not OBJECT.holds(output):
        record.fail("GENERATED_OUTPUT", pointer, "generated_output must be an object")
        return
    record.output = DeclaredFile(
        "the output", pointer, None, safe_path(output.get("path")), digest_of(output)
    )
    if record.output.path is None:
        recorded = output.get("path", MISSING)
        record.fail("OUTPUT_PATH", (*pointer, "path"), f"the output has {_UNSAFE}", recorded=recorded)


def _is_list_of_strings(value: Any) -> bool:
    return ARRAY.holds(value) and all(isinstance(item, str) for item in value)
