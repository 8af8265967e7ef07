"""`stream-verify policy`"""

import sys
from argparse import Namespace

from stream_verify._cli.terminal import say
from stream_verify._cli.verify import verified_facts
from stream_verify._policy.pins import policy_lines


def run(options: Namespace) -> int:
    result, facts = verified_facts(options)
    if facts is None:
        return 2
    fingerprint = result.to_dict()["fingerprint"]
    say(policy_lines(facts, fingerprint, allow_unchecked=options.allow_unchecked), sys.stdout)
    return 0
