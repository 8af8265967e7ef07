"""Fuzz the native scanner and table under ASan and UBSan, against the portable ones and the model.

tox -e fuzz -- SECONDS
"""

import sys
import tempfile
from pathlib import Path

import atheris

from tests.scan import sanitized


def build_and_run(seconds):
    with tempfile.TemporaryDirectory() as folder:
        library, corpus = Path(folder, "_native.so"), Path(folder, "corpus")
        sanitized.build("clang", library, "-fsanitize=fuzzer-no-link")
        corpus.mkdir()
        options = [f"-max_total_time={seconds}", "-max_len=2048", "-print_final_stats=1"]
        runtime = Path(atheris.path(), "asan_with_fuzzer.so")
        return sanitized.run_module(runtime, "tests.scan.fuzz", library, corpus, *options)


def fuzz(library, arguments):
    native = sanitized.load(library)
    from tests.scan import model, table_model

    def check(data):
        """The first byte chooses the shape and whether NaN is allowed, or else the table."""
        choice, text = sum(data[:1]) % (len(model.SETTINGS) + 1), data[1:]
        if choice == len(model.SETTINGS):
            table_model.assert_agreement(native, text)
        else:
            size = 1 + len(text) % 23
            pieces = [text[start : start + size] for start in range(0, len(text), size)]
            model.assert_agreement(pieces, model.SETTINGS[choice])

    for number, sample in enumerate([*model.SAMPLES, *dict(model.OTHER_SAMPLES)]):
        for choice in range(len(model.SETTINGS) + 1):
            Path(arguments[0], f"{number}-{choice}").write_bytes(bytes([choice]) + sample)
    atheris.Setup([sys.argv[0], *arguments], check)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(build_and_run(int(sys.argv[1])))
    fuzz(sys.argv[1], sys.argv[2:])
