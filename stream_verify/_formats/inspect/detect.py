"""Find Inspect logs by their first bytes. One that has lost them is known by its name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stream_verify._core.findings import EvidenceError, read_failure
from stream_verify._core.limits import PREVIEW_BYTES
from stream_verify._formats.interface import Detected, Listing, Preview
from stream_verify._io.interface import EntryType, File, Source, has
from stream_verify._io.names import is_litter

ZIP_SIGNATURE = b"PK\3\4"
_FIRST_NAME_OFFSET = 30
_OWN_MEMBER = rb"(?s)_journal/|samples/.*?_epoch_\d+(\.json|/)"
_COMMON_MEMBER = rb"samples/|(header|summaries|reductions)\.json"  # Other zips can start with these too.
# The time, the task and the task ID
_JSON_LOG_NAME = r"(?is)\d{4}-\d\d-\d\dT\d\d[-:_]\d\d[-:_]\d\d.*_[a-z0-9]{22}\.json"
_LOG_KEYS = {
    *("version", "status", "eval", "plan", "results", "stats", "error", "samples", "reductions"),
    *("invalidated", "total_samples", "tags", "metadata", "log_updates", "config_updates"),
}


def may_read(file: Preview) -> bool:
    return _has_own_suffix(file.name) or _is_log(file) is not False


def detect(listing: Listing) -> Iterator[Detected]:
    if not listing.chosen:
        # To open every file of a large tree would be slow. A batch asks about an archive when it opens that.
        yield from logs_in(listing, listing.candidates, by_suffix=listing.in_batch)
        return
    with suppress(OSError, EvidenceError):  # Whoever reads it next meets the same failure.
        if _holds_log(listing, listing.chosen):
            yield Detected(listing.chosen)


def logs_in(listing: Listing, names: Iterable[str], *, by_suffix: bool) -> Iterator[Detected]:
    """Those of `names` that are logs. With `by_suffix`, only `.eval` and `.json` files are looked at."""
    for name in names:
        if is_litter(name) or (by_suffix and not name.lower().endswith((".eval", ".json"))):
            continue
        # No log is JSON Lines, and another tool's run can have thousands of such files.
        if name.lower().endswith(".jsonl"):
            continue
        try:
            if _holds_log(listing, name):
                yield Detected(name, merged=_merged_shards(listing, name) if listing.in_batch else ())
        except (OSError, EvidenceError) as error:
            if name.lower().endswith(".json"):  # It may be a log, so it must not be lost.
                refusal = read_failure(name, error) if isinstance(error, OSError) else error
                yield Detected(name, refusal=refusal)


def _merged_shards(listing: Listing, name: str) -> tuple[str, ...]:
    """The shards that the log itself lists, unless they have changed in size since they were merged."""
    source, folder = listing.source, f"{name.rpartition('.')[0]}.shards"
    with suppress(OSError, EvidenceError):  # Then the log fails, and its shards are verified.
        has_shards = has(source, folder, EntryType.FOLDER) or listing.had_folder(folder)
        if has_shards and (file := listing.file(name)):
            from stream_verify._formats.inspect.look_ahead import merged_shards

            sizes = {f"{folder}/{path}": size for path, size in merged_shards(source, file).items()}
            paths = (path for path in sizes if re.fullmatch(r"(/(?!\.\.?(/|\Z))[^/\\\0]+){3}", f"/{path}"))
            entries = ((path, source.entry(path)) for path in paths)
            return tuple(path for path, entry in entries if entry is None or entry.size == sizes[path])
    return ()


def _has_own_suffix(name: str) -> bool:
    return name.lower().endswith(".eval")


def _holds_log(listing: Listing, name: str) -> bool:
    if _has_own_suffix(name):  # Whatever it holds, so that a damaged log fails and is not passed over.
        return not has(listing.source, name, EntryType.FOLDER)
    preview = listing.preview(name)
    # An empty file, a pointer or an error page may stand in the place of a log.
    is_short = len(preview.first_bytes) < PREVIEW_BYTES
    if re.fullmatch(_JSON_LOG_NAME, name) and (is_short or not any(preview.json_keys())):
        return not has(listing.source, name, EntryType.FOLDER)
    if (answer := _is_log(preview)) is not None:
        return answer
    file = listing.file(name)
    return file is not None and _is_log_within(listing.source, file, preview)


def _is_log(file: Preview) -> bool | None:
    """None where the first bytes leave it open, as after the members were put in another order."""
    if file.first_bytes.startswith(ZIP_SIGNATURE):
        first_name = file.first_bytes[_FIRST_NAME_OFFSET:]
        if re.match(_OWN_MEMBER, first_name):
            return True
        return None if re.match(_COMMON_MEMBER, first_name) else False
    keys: set[str] = set()
    for key in file.json_keys():
        keys.add(key)
        if {"status", "eval"} <= keys and re.search(r'"(task_id|run_id|sample_ids)"\s*:', file.text):
            return True
    return None if "eval" in keys or (keys and keys <= _LOG_KEYS) else False


def _is_log_within(source: Source, file: File, preview: Preview) -> bool:
    from stream_verify._formats.inspect.look_ahead import has_log_keys, has_log_members

    is_zip = preview.first_bytes.startswith(ZIP_SIGNATURE)
    try:
        return has_log_members(source, file) if is_zip else has_log_keys(source, file)
    except EvidenceError:  # It is damaged, so the first bytes are all there is to go by.
        return "eval" in preview.json_keys()
