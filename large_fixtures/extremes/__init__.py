"""The costliest inputs that fit the size limits: some valid, and some that must be refused."""

import json
import random
from collections.abc import Callable

from large_fixtures.cases import SMALL, Json
from large_fixtures.documents import Files, comparison_files, make_evaluation, repetition_files
from large_fixtures.extremes import bare
from large_fixtures.extremes.parts import (
    all_minified,
    alone,
    compared,
    in_each_job,
    minified,
    repeated,
    small_evaluation,
    spliced,
    suite_with,
    with_trace,
)
from large_fixtures.suites import Job, suite_files

MIB = 2**20
_LARGEST = 64 * MIB
_FILL = 63 * MIB  # leaves room for the rest of the document


def _array(item: str, size: int = _FILL) -> str:
    return f"[{f'{item},' * (size // (len(item) + 1) - 1)}{item}]"


def _object(key_count: int, pattern: str = "{:x}") -> str:
    return minified({pattern.format(number): 0 for number in range(key_count)})


def _most_executions() -> Files:
    attempt = make_evaluation(random.Random(0), SMALL, seeds=range(100), cases_per_seed=1_000)
    return suite_files("Most", [Job("only", [attempt])])


def _all_required(attempt: Json) -> Files:
    gate = {"required_dimensions": list(attempt["dimensions"])}
    return all_minified(suite_files("Strict", [Job("only", [attempt], gate)]))


def _most_failed_checks() -> Files:
    attempt = bare.most_checks(10, passing=0, width=2_000)
    return all_minified(suite_files("Failing", [Job(f"job-{number}", [attempt]) for number in range(100)]))


def _largest_settings() -> Files:
    document = small_evaluation()
    document["task"]["more"] = document["runtime"]["more"] = [0] * 130_000
    return alone(document)


def _heaviest_summaries() -> Files:
    files = in_each_job(_largest_settings(), 12)
    more = {"more": [{f"{number:x}": 0.5} for number in range(120_000)] + [0.5] * 570_000}
    return files | all_minified({name: files[name] | more for name in ("plan.json", "suite.json")})


def _longest_keys_and_head() -> Files:
    document = small_evaluation() | {"cases_sha256": "x" * 7 * MIB, "more": "HERE"}
    text = minified(document).replace('"HERE"', _array(_object(490_000, "{:033x}"), 56 * MIB))
    return {"evaluation.json": text}


def _zigzag() -> Files:
    def side(passed: bool) -> Json:
        wide = {f"{number:x}": passed for number in range(20_000)}
        return bare.of_cases([(1, "narrow", {"0": passed}), (1, "wide", wide)])

    files = comparison_files(side(True), side(False))
    files["comparison.json"]["regressions"] = files["comparison.json"]["regressions"][:2] * 750_000
    return all_minified(files)


def _nested_in_each_case(name: str) -> Files:
    nested = _array("[" * 900 + "]" * 900, 90_000)
    return repeated(spliced(_array(f'{{"{name}":{nested}}}'), "cases"))


def _cut_off_in_many_keys() -> Files:
    return repeated({"evaluation.json": _object(250_000)[:-1]}, 100)


def _other_long_ids() -> Files:
    sides = (minified(bare.with_ids(letter + "{:1000}", 60_000)) for letter in "ab")
    return compared(small_evaluation()) | dict(zip(("baseline.json", "current.json"), sides, strict=True))


VALID: dict[str, Callable[[], Files]] = {
    "smallest-cases": lambda: alone(bare.smallest_cases()),
    "smallest-cases-compared": lambda: compared(bare.smallest_cases()),
    "a-seed-for-each-case": lambda: alone(bare.a_seed_each()),
    "a-seed-for-each-case-compared": lambda: compared(bare.a_seed_each()),
    "long-case-ids": lambda: alone(bare.with_ids("{:1000}", 61_000)),
    "longer-case-ids-compared": lambda: compared(bare.with_ids("{:16000}", 4_000)),
    "longest-case-ids": lambda: alone(bare.with_ids("{:65534}", 1_000)),
    "longest-case-ids-failing": lambda: compared(
        bare.with_ids("\N{GRINNING FACE}{:65000}", 990, passed=False)
    ),
    "longest-seeds": lambda: alone(bare.with_ids("{}", 15_000, 10**4299)),
    "longest-whole-ids-compared": lambda: compared(bare.with_ids("{:042}", 470_000)),
    "distinct-outcomes": lambda: alone(bare.distinct_outcomes()),
    "distinct-outcomes-compared": lambda: compared(bare.distinct_outcomes(215_000)),
    "distinct-outcomes-flipped": lambda: compared(
        bare.distinct_outcomes(55_000), bare.distinct_outcomes(55_000, flipped=True)
    ),
    "distinct-errors-compared": lambda: compared(
        bare.distinct_errors(250_000, passed=True), bare.distinct_errors(250_000)
    ),
    "distinct-errors-and-their-rows": lambda: all_minified(
        repetition_files([bare.distinct_errors(185_000)] * 3)
    ),
    "sets-of-checks": lambda: alone(bare.sets_of_checks(120_000)),
    "most-checks": lambda: alone(bare.most_checks(280)),
    "most-checks-regressed": lambda: compared(
        bare.most_checks(50, passing=1), bare.most_checks(50, passing=0)
    ),
    "most-required-dimensions": lambda: _all_required(bare.most_checks(20, passing=0, width=15_000)),
    "most-failed-checks-in-each-job": _most_failed_checks,
    "most-case-executions": _most_executions,
    "largest-file": lambda: {"evaluation.json": minified(small_evaluation()).ljust(_LARGEST)},
    "keys-in-a-trace": lambda: with_trace(_object(100_000)),
    "string-in-a-trace": lambda: with_trace(f'"{"x" * 60 * MIB}"'),
    "string-in-an-error": lambda: spliced(json.dumps("a\n" * 20 * MIB), "error", in_case=True),
    "deep-trace": lambda: with_trace("[" * 900 + "]" * 900),
    "zeros-in-a-trace": lambda: with_trace(_array("0")),
    "arrays-in-a-trace": lambda: with_trace(_array("[]")),
}

# Each with the code of its first finding.
REFUSED: dict[str, tuple[str, Callable[[], Files]]] = {
    "empty-cases": ("MEMBER_MISSING", lambda: spliced(_array("{}"), "cases")),
    "long-integer": ("LIMIT_EXCEEDED", lambda: with_trace("9" * _FILL)),
    "deepest-trace": ("LIMIT_EXCEEDED", lambda: with_trace("[" * _FILL)),
    "most-keys": ("LIMIT_EXCEEDED", lambda: with_trace(_object(5_000_000))),
    "long-key": ("LIMIT_EXCEEDED", lambda: with_trace(f'{{"{"k" * _FILL}":0}}')),
    "long-case-id": ("LIMIT_EXCEEDED", lambda: spliced(f'"{"x" * _FILL}"', "case_id", in_case=True)),
    "most-seeds": ("LIMIT_EXCEEDED", lambda: spliced(_array("0"), "seeds")),
    "arrays-as-seeds": ("LIMIT_EXCEEDED", lambda: spliced(f"[{'[],' * 2 * MIB}0]", "seeds")),
    "xml-elements": ("LIMIT_EXCEEDED", lambda: suite_with("junit.xml", f"<a>{'<a/>' * (MIB - 2)}</a>")),
    "xml-attributes": (
        "LIMIT_EXCEEDED",
        lambda: suite_with("junit.xml", "<a" + "".join(f" a{n:x}=''" for n in range(380_000)) + "/>"),
    ),
    "toml-dotted-key": ("LIMIT_EXCEEDED", lambda: suite_with("suite.toml", "a." * 10_000 + "a = 1\n")),
    "toml-dotted-keys": (
        "LIMIT_EXCEEDED",
        lambda: suite_with("suite.toml", "".join(f"k{n}{'.a' * 17} = 1\n" for n in range(22_000))),
    ),
    "toml-nesting": ("LIMIT_EXCEEDED", lambda: suite_with("suite.toml", f"a = {'[' * 5000}{']' * 5000}\n")),
    "toml-long-integer": ("TOML_SYNTAX", lambda: suite_with("suite.toml", f"a = {'9' * 5000}\n")),
}

# The same, where it takes much of a handoff's 256 MiB. They are slow to build.
REFUSED_IN_BULK: dict[str, tuple[str, Callable[[], Files]]] = {
    "smallest-cases-repeated": ("FILE_EMPTY", lambda: repeated(alone(bare.smallest_cases()))),
    "other-long-ids-compared": ("LIMIT_EXCEEDED", _other_long_ids),
    "one-case-repeated": ("DUPLICATE_VALUE", lambda: repeated(alone(bare.with_ids("a", 670_000)))),
    "a-seed-for-each-case-repeated": ("FILE_EMPTY", lambda: repeated(alone(bare.a_seed_each()))),
    "unused-seeds-repeated": (
        "SEED_UNUSED",
        lambda: repeated(spliced(minified([*range(690_000)]), "seeds"), 36),
    ),
    "longest-seeds-repeated": (
        "FILE_EMPTY",
        lambda: repeated(alone(bare.with_ids("{}\n", 15_000, 10**4299))),
    ),
    "longest-whole-ids-repeated": (
        "FILE_EMPTY",
        lambda: repeated(alone(bare.with_ids("{:042}", 430_000, 10**12))),
    ),
    "distinct-outcomes-repeated": ("FILE_EMPTY", lambda: repeated(alone(bare.distinct_outcomes()))),
    "distinct-errors-repeated": ("FILE_EMPTY", lambda: repeated(alone(bare.distinct_errors(550_000)))),
    "sets-of-checks-repeated": ("FILE_EMPTY", lambda: repeated(alone(bare.sets_of_checks(550_000)))),
    "large-sets-of-checks-repeated": (
        "FILE_EMPTY",
        lambda: repeated(alone(bare.sets_of_checks(500, 10_000))),
    ),
    "most-checks-repeated": ("FILE_EMPTY", lambda: repeated(alone(bare.most_checks(280)))),
    "most-checks-in-each-job": ("CLAIM_MISMATCH", lambda: in_each_job(alone(bare.most_checks(1)), 100)),
    "largest-settings-in-each-job": ("MEMBER_MISSING", lambda: in_each_job(_largest_settings(), 100)),
    "heaviest-summaries": ("MEMBER_MISSING", _heaviest_summaries),
    "nested-checks-repeated": ("MEMBER_MISSING", lambda: _nested_in_each_case("checks")),
    "nested-ids-repeated": ("MEMBER_MISSING", lambda: _nested_in_each_case("case_id")),
    "colliding-outcomes-repeated": (
        "FILE_EMPTY",
        lambda: repeated(alone(bare.colliding_outcomes(72_000)), 2),
    ),
    "zigzag-rows": ("ROW_ORDER", _zigzag),
    "cut-off-repeated": ("FILE_CUT_OFF", _cut_off_in_many_keys),
    "alike-keys-repeated": (
        "FILE_EMPTY",
        lambda: repeated(with_trace(_array(_object(499_000, "{:05x}-the-same")))),
    ),
    "longest-keys-and-head-repeated": ("VALUE_INVALID", lambda: repeated(_longest_keys_and_head())),
}
