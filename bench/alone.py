"""One step and nothing else, over the files of a folder: python alone.py STEP FOLDER

Each step imports only what it needs, because start-up is timed too.
"""

import os
import sys


def sha256(path: str) -> None:
    import hashlib

    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(256 * 1024):
            digest.update(chunk)


def orjson_loads(path: str) -> None:
    import orjson

    if path.endswith(".json"):
        with open(path, "rb") as file:
            orjson.loads(file.read())


def mean_of_lines(path: str, field: str = "acc") -> None:
    import json

    if path.endswith(".jsonl"):
        with open(path, encoding="utf-8") as file:
            values = [json.loads(line)[field] for line in file]
        print(sum(values) / len(values))


def mean_of_matches(path: str) -> None:
    mean_of_lines(path, "exact_match")


def zip_loads(path: str) -> None:
    import json

    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            json.loads(archive.read(name))


def inspect_recompute(path: str) -> None:
    from inspect_ai.log import read_eval_log, recompute_metrics

    recompute_metrics(read_eval_log(path))


if __name__ == "__main__":
    step = globals()[sys.argv[1]]
    for folder, _, names in os.walk(sys.argv[2]):
        for name in names:
            step(os.path.join(folder, name))
