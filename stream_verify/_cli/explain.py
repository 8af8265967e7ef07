"""`stream-verify explain`"""

import sys
from argparse import ArgumentParser, Namespace

from stream_verify._cli.terminal import say
from stream_verify._core.findings import UsageError
from stream_verify._core.text import nearest_hint, quote
from stream_verify._policy.conditions import CONDITIONS
from stream_verify._policy.diff.options import CONDITIONS as DIFF_CONDITIONS
from stream_verify._reports.codes import CODES, manual_lines
from stream_verify._reports.wording import INVALID

# Reports also show these names, where they say why an exit code is not 0.
_OTHER_NAMES = {
    **{name: f"A condition of `diff`. It holds when {meaning}." for name, meaning in DIFF_CONDITIONS.items()},
    **{
        name: f"Your {condition.label}, or that key of your policy: {condition.help}."
        for name, condition in CONDITIONS.items()
    },
    "job_present": "Your policy has a section for this job or run, and the evidence lacks it.",
    "records_valid": f"Conditions cannot judge a run that is not valid: it had {INVALID}.",
    "against": "Your --against: the files are those of the receipt.",
}


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("code", metavar="CODE", nargs="?", help="such as CLAIM_MISMATCH; omit it for all")


def run(options: Namespace) -> int:
    if options.code is None:
        say(manual_lines(), sys.stdout)
        return 0
    code = options.code.upper().replace("-", "_")
    if code in CODES:
        say([f"{code}: {CODES[code].meaning}", f"What to do: {CODES[code].advice}"], sys.stdout)
    elif (name := code.lower()) in _OTHER_NAMES:
        say([f"{name}: {_OTHER_NAMES[name]}"], sys.stdout)
    else:
        hint = nearest_hint(options.code, [*CODES, *_OTHER_NAMES])
        raise UsageError(f"{quote(options.code)} is no finding code or condition{hint}")
    return 0
