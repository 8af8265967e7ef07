"""Time and peak memory of a whole process. It must exit 0, so a failure never counts as speed."""

import subprocess
import sys
import time
from collections.abc import Mapping

from bench.commands import Command

# Linux counts a parent's memory into its child's peak, so the parent has to be a small one.
_SMALL_PARENT = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def seconds(command: Command) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def peak_mib(command: Command) -> float:
    """Of the process, or of its largest child."""
    return float(subprocess.check_output([sys.executable, "-I", "-S", "-c", _SMALL_PARENT, *command]))


def in_turn(commands: Mapping[str, Command], rounds: int) -> dict[str, list[float]]:
    """Each round runs every command once, so that a slow spell of the machine meets them all."""
    times = [[seconds(command) for command in commands.values()] for _ in range(rounds)]
    return dict(zip(commands, map(list, zip(*times, strict=True)), strict=True))
