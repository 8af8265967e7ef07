"""The names of a run's files. The date in a name is what ties a file to its run."""

import re

from stream_verify._formats.interface import Preview

COMPRESSED = (".gz", ".zst", ".xz", ".bz2")
SAMPLES_SUFFIXES = tuple(kind + packing for packing in ("", *COMPRESSED) for kind in (".jsonl", ".json"))

_DATE = r"(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?)"


def date_of_results(name: str) -> str | None:
    match = re.fullmatch(rf"(?!samples_).*_{_DATE}\.json", name)
    return match[1] if match else None


def date_of_samples(name: str) -> str | None:
    match = re.fullmatch(rf"samples_.+_{_DATE}(\..+)", name)
    return match[1] if match and match[2] in SAMPLES_SUFFIXES else None


def is_named_as_samples(name: str) -> bool:
    return name.lower().startswith("samples_") and name.lower().endswith(SAMPLES_SUFFIXES)


def starts_as_samples(file: Preview) -> bool:
    """For a samples file that was given a name of the sender's own."""
    return file.name.lower().endswith(".jsonl") and not {"doc_id", "arguments"}.isdisjoint(file.json_keys())
