"""Which release of lm-eval wrote a results file. A fault is excused only in the releases that had it."""

from __future__ import annotations

import re

from stream_verify._scan.record import Record

Release = tuple[int, ...]

OLDEST, NEWEST = (0, 4, 3), (0, 4, 13)
_ROW_KEYS_OF_0_4_12 = ("name", "sample_len", "sample_count")


def release_of(head: Record) -> Release:
    """The earliest release that could have written all of the file.

    Every member that only later releases write counts, so deleting one does not make a file look old.
    """
    configs, rows = head["configs"].values(), head["results"].values()
    marks = {
        (0, 4, 7): any(config["unsafe_code"] is not None for config in configs),
        (0, 4, 10): any(type(each := config["fewshot_config"]) is dict and each for config in configs),
        (0, 4, 12): any(row.get(key) is not None for row in rows for key in _ROW_KEYS_OF_0_4_12)
        or any(config["metadata"]["config_source"] is not None for config in configs),
    }
    by_marks = max([OLDEST, *(release for release, is_there in marks.items() if is_there)])
    if version := re.match(r"(\d{1,4})\.(\d{1,4})\.(\d{1,4})(.*dev)?", str(head["lm_eval_version"])):
        # A development build can still have the faults of the release before it.
        return max(by_marks, (int(version[1]), int(version[2]), int(version[3]) - bool(version[4])))
    # These releases record their version, so a file without it gets no benefit of the doubt.
    return NEWEST if by_marks >= (0, 4, 10) else by_marks
