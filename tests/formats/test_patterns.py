"""A sender's regular expression gives what `re` gives, or is given up on."""

import random
import re
import sys

import pytest

from stream_verify._formats import pattern_syntax, patterns
from stream_verify._formats.patterns import GIVEN_UP, Patterns

# These are where `regex` and `re` differ, or stand for one kind of node each.
PATTERNS = [
    *(r"\w+", r"\b[A-D]\b", r"\B.", r"\s+", r"[^\W\d]+", r"[\s\S]{2}", r"(?a)\w+\b", r"(?a)\s", r"\D\d"),
    *("a{e<=1}", "[[:alpha:]]", "(?x) a  B #c", "(?i)ß|b", "(?i:b)A", "(?i)(?-i:a)b", "[^a]", "", "a*?"),
    *(r"\.$", r"(?m)^\S+$", r"\Aa|a\Z", "(?s).*#", ".+", r"(a)\1", "(a)|(B)|1", "(?:(?!B).)+", "(a1?)?B"),
    *("(?<=a)(.*)(?=.)", "(?<!a)B", "(?:a|B1){2,3}", "(?:^)*a", "a{0,4000000000}", "[ -b]+", r"\d+|[\w.]"),
    *(["(?>a+)B", "a*+a"] if sys.version_info >= (3, 11) else []),
]
PIECES = ["a", "B", "b", "A", "1", "²", "ि", "\x1c", " ", "\n", ".", "#", "ß", "ss", ":]", "{e<=1}"]
EXPONENTIAL, COSTLY = "(a|aa)+$", "a" * 80 + "b"


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("untimed_steps", [0, patterns._UNTIMED_STEPS])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_with_or_without_a_timeout_the_result_is_that_of_re(monkeypatch, pattern, untimed_steps):
    monkeypatch.setattr(patterns, "_UNTIMED_STEPS", untimed_steps)
    rng = random.Random(0)
    texts = ["".join(rng.choices(PIECES, k=rng.randint(1, 25))) for _ in range(60)]
    assert Patterns().delete(pattern, texts) == [re.sub(pattern, "", text) for text in texts]
    for index in (0, 1, -1, -2):
        found = (re.findall(pattern, text) for text in texts)
        expected = [each[index] if -len(each) <= index < len(each) else None for each in found]
        assert Patterns().find(pattern, texts, index) == expected


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        ("(", "a"),
        ("a" * (pattern_syntax.PATTERN_CHARACTERS + 1), "a"),
        ("((a{999}){999}){999}", "a"),
        ("(?i)" + "[\0-\uffff]" * 30, "a"),
        ("(" * 999 + ")" * 999, "a"),
        ("(?=(?:ab)*)", "a"),
        ("(a)(?(1)b)", "a"),
        ("a", "a" * (pattern_syntax.TEXT_CHARACTERS + 1)),
        ("(?:ab|c)*", "c" * 100_000),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_is_past_a_limit_is_given_up_on_at_once(pattern, text):
    assert Patterns().find(pattern, [text], 0) == Patterns().delete(pattern, [text]) == [GIVEN_UP]


def test_a_far_match_is_given_up_on():
    assert Patterns().find("a", ["a" * 200], -150) == [GIVEN_UP]


def test_a_costly_text_leaves_time_for_the_others(monkeypatch):
    monkeypatch.setattr(patterns, "RESERVE_SECONDS", 0.3)
    texts = [COSTLY, "baa", GIVEN_UP, COSTLY, "ca"]
    assert Patterns().delete(EXPONENTIAL, texts) == [GIVEN_UP, "b", GIVEN_UP, GIVEN_UP, "c"]


def test_the_time_runs_out_and_is_earned_again_by_reading(monkeypatch):
    monkeypatch.setattr(patterns, "RESERVE_SECONDS", 0.3)
    each = Patterns()
    assert each.delete(EXPONENTIAL, [COSTLY] * 10_000 + ["ba"])[-1] is GIVEN_UP
    assert each.delete("b", ["ab"]) == [GIVEN_UP]
    each.allow_for(300_000)
    assert each.delete("b", ["ab"]) == ["a"]


def test_compiled_patterns_are_not_kept_without_end():
    each = Patterns()
    for number in range(30):
        assert each.find(f"a{{1000}}|{number}", [f"{number}"], 0) == [f"{number}"]
    assert len(each._compiled) < 15
