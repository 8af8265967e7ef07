"""`stream-verify explain`"""

import sys
from argparse import Namespace

from stream_verify._cli.terminal import say
from stream_verify._core.findings import UsageError
from stream_verify._core.text import nearest_hint, quote
from stream_verify._reports.codes import CODES, manual_lines


def run(options: Namespace) -> int:
    if options.code is None:
        say(manual_lines(), sys.stdout)
        return 0
    name = options.code.upper()
    if name not in CODES:
        raise UsageError(f"{quote(options.code)} is not a finding code{nearest_hint(name, CODES)}")
    say([f"{name}: {CODES[name].meaning}", f"What to do: {CODES[name].advice}"], sys.stdout)
    return 0
