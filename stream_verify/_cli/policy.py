"""`stream-verify policy`"""

import sys
from argparse import ArgumentParser, Namespace

from stream_verify._cli import flags
from stream_verify._cli.terminal import say, wants_colour
from stream_verify._cli.verify import verify_path
from stream_verify._policy.conditions import checked_values
from stream_verify._policy.pins import policy_lines
from stream_verify._reports.text import finding_lines, result_lines


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help=flags.PATH)
    flags.add_samples(flags.add_reading(parser, flags.THREADS))


def run(options: Namespace) -> int:
    result, facts = verify_path(options)
    # The policy goes to stdout, so a failure or a warning goes to stderr.
    say((finding_lines if facts else result_lines)(result, wants_colour(sys.stderr)), sys.stderr)
    if facts is None or result.evidence is None:
        return 2
    asked = checked_values({name: getattr(options, name) for name in flags.READING_KEYS})
    say(policy_lines(facts, result.evidence.fingerprint, asked), sys.stdout)
    return 0
