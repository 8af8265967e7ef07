"""The evidence that is measured."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

from large_fixtures.boards import write_large_board
from large_fixtures.harbor_jobs import leaderboard_job
from large_fixtures.inspect_logs import write_log

LARGE_SHAPES = (
    "evaluation-trace",
    "evaluation-numeric",
    "suite-deep",
    "suite-wide",
    "suite-dense",
    "comparison-large",
)
# In these, few values repeat, so the rules have many distinct ones to judge.
VARIED_SHAPES = (
    "suite-long-runtime",
    "evaluation-own-names",
    "repetition-own-names",
    "suite-own-names",
    "repetition-rubric",
    "repetition-64-bit-seeds",
    "repetition-minified",
)
_EXAMPLES = Path(__file__).parents[1] / "examples"


class Evidence:
    """Builds each folder once."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def shape(self, name: str, *flags: str, scale: float = 1) -> Path:
        folder = self._root / "".join([name, *flags, f"-{scale}"])
        if not folder.exists():
            # In a process of its own, because the builder holds whole documents.
            build = [sys.executable, "-m", "large_fixtures", name, str(folder), f"--scale={scale}", *flags]
            subprocess.run(build, check=True)
            os.sync()  # Writing back would otherwise run beside the first timings.
        return folder

    def inspect_log(self, suffix: str, samples: int, padding_mib: int = 0) -> Path:
        """A folder with one log."""
        folder = self._root / f"inspect{suffix}-{samples}-{padding_mib}"
        if not folder.exists():
            folder.mkdir()
            write_log(folder / f"run{suffix}", samples, padding_mib=padding_mib)
            os.sync()
        return folder

    def harbor_job(self, trials: int) -> Path:
        folder = self._root / f"harbor-{trials}"
        if not folder.exists():
            leaderboard_job(folder, random.Random(0), trials)
            os.sync()
        return folder

    def board(self, documents: int) -> Path:
        """50 models on 57 tasks, with so many documents for each model."""
        folder = self._root / f"board-{documents}"
        if not folder.exists():
            write_large_board(folder, documents=documents)
            os.sync()
        return folder

    def zipped(self, folder: Path) -> Path:
        return Path(shutil.make_archive(str(folder), "zip", folder))

    def sealed_record(self, source_mib: int) -> Path:
        """The example record, with a learning source of that size."""
        folder = shutil.copytree(_EXAMPLES / "sealed", self._root / "sealed", dirs_exist_ok=True)
        record = json.loads((folder / "record.json").read_bytes())
        source, digest = record["sources"][0], hashlib.sha256()
        with open(folder / source["path"], "wb") as file:
            for _ in range(source_mib):
                digest.update(block := os.urandom(1024) * 1024)
                file.write(block)
        os.sync()
        source["sha256"] = digest.hexdigest()
        (folder / "record.json").write_text(json.dumps(record))
        return folder / "record.json"


def size_in_mib(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20
