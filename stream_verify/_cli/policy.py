"""`stream-verify policy`"""

import sys
from argparse import ArgumentParser, Namespace

from stream_verify._cli import flags
from stream_verify._cli.terminal import say
from stream_verify._cli.verify import verified_facts
from stream_verify._policy.conditions import checked_values
from stream_verify._policy.pins import policy_lines


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help=flags.PATH)
    flags.add_samples(flags.add_reading(parser, flags.THREADS))


def run(options: Namespace) -> int:
    result, facts = verified_facts(options)
    if facts is None or result.evidence is None:
        return 2
    asked = checked_values({name: getattr(options, name) for name in flags.READING_KEYS})
    say(policy_lines(facts, result.evidence.fingerprint, asked), sys.stdout)
    return 0
