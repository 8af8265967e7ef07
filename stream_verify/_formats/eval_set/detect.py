"""Find an eval set by its plan. The logs beside the plan are its parts."""

from __future__ import annotations

from collections.abc import Iterator

from stream_verify._formats.eval_set import PLAN
from stream_verify._formats.inspect.detect import logs_in
from stream_verify._formats.interface import Detected, Listing, Preview
from stream_verify._io.interface import EntryType, has

_ID_FILE = ".eval-set-id"
_UNREAD = ("logs.json", _ID_FILE)  # copies of what the logs and the plan say


def may_read(file: Preview) -> bool:
    return file.name.lower() == PLAN


def detect(listing: Listing) -> Iterator[Detected]:
    plan = next((name for name in listing.candidates if name.lower() == PLAN), None)
    if plan is None or has(listing.source, plan, EntryType.FOLDER):
        return
    try:
        logs = logs_beside(plan, listing)
    except OSError:
        if _is_plan(listing.preview(plan)):
            yield Detected(plan, may_own_more=True)
        return
    # Other tools use this name too. A damaged plan shows no keys, so what lies beside it has to decide.
    start = listing.preview(plan)
    is_damaged = not any(start.json_keys()) and not start.text.lstrip().startswith("[")
    if _is_plan(start) or _ID_FILE in listing.names or (is_damaged and logs):
        parts = tuple(log.report for log in logs)
        yield Detected(
            plan,
            (*parts, *_UNREAD),
            is_whole_folder=not listing.chosen,
            parts=parts,
            merged=tuple(path for log in logs for path in log.merged),
        )


def logs_beside(plan: str, listing: Listing) -> list[Detected]:
    """V1: the set's logs are those that `batch` would find in the plan's folder."""
    others = [name for name in listing.names if name not in listing.taken and name not in (plan, *_UNREAD)]
    return list(logs_in(listing, others, by_suffix=True))


def _is_plan(file: Preview) -> bool:
    keys = set(file.json_keys())
    return "tasks" in keys and ("eval_set_id" in keys or '"task_id"' in file.text)
