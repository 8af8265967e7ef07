"""The date in a file's name is all that ties it to its run."""

import re

_DATE = r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)"


def date_of_results(name: str) -> str | None:
    match = re.fullmatch(rf".*_{_DATE}\.json", name)
    return match[1] if match else None


def date_of_samples(name: str) -> str | None:
    match = re.fullmatch(rf"samples_.+_{_DATE}\.jsonl", name)
    return match[1] if match else None


def samples_name(task: str, date: str) -> str:
    """L1: the name is built, never searched for. A folder can hold several runs, and one task's name can
    begin with another's."""
    return f"samples_{task}_{date}.jsonl"
