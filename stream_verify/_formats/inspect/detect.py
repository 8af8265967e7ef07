"""Find Inspect logs by their first bytes. An eval set's index files look like none, and are passed over."""

from __future__ import annotations

import re
from collections.abc import Iterator

from stream_verify._core.findings import EvidenceError, read_failure
from stream_verify._formats.interface import Detected, Listing, Preview
from stream_verify._io.interface import EntryType, File, Source, has
from stream_verify._io.names import is_litter

ZIP_SIGNATURE = b"PK\3\4"
_FIRST_NAME_OFFSET = 30
_OWN_MEMBER = rb"(?s)_journal/|samples/.*?_epoch_\d+(\.json|/)"
_COMMON_MEMBER = rb"samples/|(header|summaries|reductions)\.json"  # Other zips can start with these too.
_LOG_KEYS = {
    *("version", "status", "eval", "plan", "results", "stats", "error", "samples", "reductions"),
    *("invalidated", "total_samples", "tags", "metadata", "log_updates", "config_updates"),
}


def may_read(file: Preview) -> bool:
    return _has_own_suffix(file.name) or _is_log(file) is not False


def detect(listing: Listing) -> Iterator[Detected]:
    for name in listing.candidates:
        # To open every file of a large tree would be slow. A batch asks about an archive when it opens that.
        is_worth_a_look = not listing.in_batch or name.lower().endswith((".eval", ".json"))
        if not listing.chosen and (is_litter(name) or not is_worth_a_look):
            continue
        try:
            if _holds_log(listing, name):
                yield Detected(name)
        except (OSError, EvidenceError) as error:
            if (
                name.lower().endswith(".json") and not listing.chosen
            ):  # It may be a log, so it must not be lost.
                yield Detected(
                    name, refusal=read_failure(name, error) if isinstance(error, OSError) else error
                )


def _has_own_suffix(name: str) -> bool:
    return name.lower().endswith(".eval")


def _holds_log(listing: Listing, name: str) -> bool:
    if _has_own_suffix(name):  # Whatever it holds, so that a damaged log fails and is not passed over.
        return not has(listing.source, name, EntryType.FOLDER)
    preview = listing.preview(name)
    if (answer := _is_log(preview)) is not None:
        return answer
    file = listing.file(name)
    return file is not None and _is_log_within(listing.source, file, preview)


def _is_log(file: Preview) -> bool | None:
    """None where the first bytes leave it open, as after the members were put in another order."""
    if file.first_bytes.startswith(ZIP_SIGNATURE):
        first_name = file.first_bytes[_FIRST_NAME_OFFSET:]
        return (
            True
            if re.match(_OWN_MEMBER, first_name)
            else None
            if re.match(_COMMON_MEMBER, first_name)
            else False
        )
    keys: set[str] = set()
    for key in file.json_keys():
        keys.add(key)
        if {"status", "eval"} <= keys and re.search(r'"(task_id|run_id|sample_ids)"\s*:', file.text):
            return True
    return None if "eval" in keys or (keys and keys <= _LOG_KEYS) else False


def _is_log_within(source: Source, file: File, preview: Preview) -> bool:
    from stream_verify._formats.inspect.look_ahead import has_log_keys, has_log_members

    try:
        return (has_log_members if preview.first_bytes.startswith(ZIP_SIGNATURE) else has_log_keys)(
            source, file
        )
    except EvidenceError:  # It is damaged, so the first bytes are all there is to go by.
        return "eval" in preview.json_keys()
