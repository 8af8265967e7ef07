"""The processes that are timed."""

import sys
from pathlib import Path

Command = list[str]

_SCRIPTS = Path(sys.executable).parent
PEER = str(_SCRIPTS / "evalarc")


def ours(*arguments: str | Path) -> Command:
    return [str(_SCRIPTS / "stream-verify"), *map(str, arguments)]


def verify(path: Path, *flags: str) -> Command:
    return ours("verify", path, *flags)


def portable(path: Path) -> Command:
    return ["env", "STREAM_VERIFY_PORTABLE=1", *verify(path)]


def peer(path: Path) -> Command:
    return [PEER, "verify", str(path)]


def alone(step: str, folder: Path) -> Command:
    """`step` is a function of alone.py."""
    return [sys.executable, "-I", str(Path(__file__).with_name("alone.py")), step, str(folder)]
