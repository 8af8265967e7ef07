"""The costliest inputs that fit the size limits: some valid, and some that must be refused."""

import json
import random
from collections.abc import Callable, Iterable

from large_fixtures.cases import BRIEF, SMALL, Json
from large_fixtures.documents import Files, comparison_files, make_evaluation, with_totals
from large_fixtures.shapes import small_suite
from large_fixtures.suites import Job, suite_files

MIB = 2**20
_LARGEST = 64 * MIB
_FILL = 63 * MIB  # leaves room for the rest of the document


def _minified(document: Json) -> str:
    return json.dumps(document, separators=(",", ":"))


def _evaluation() -> Json:
    return make_evaluation(random.Random(0), BRIEF, status_of=lambda _: "agent_error")


def spliced(text: str, name: str, *, in_case: bool = False) -> Files:
    """A small evaluation with `text` as one member, of itself or of its first case."""
    document = _evaluation()
    (document["cases"][0] if in_case else document)[name] = "HERE"
    return {"evaluation.json": _minified(document).replace('"HERE"', text)}


def with_trace(text: str) -> Files:
    return spliced(text, "trace", in_case=True)


def _array(item: str) -> str:
    return f"[{f'{item},' * (_FILL // (len(item) + 1))}{item}]"


def _object(key_count: int) -> str:
    return _minified({f"{number:x}": 0 for number in range(key_count)})


def _of_bare_cases(cases: Iterable[tuple[int, str, dict[str, bool]]]) -> Json:
    document = _evaluation()
    document["cases"] = [
        {
            "seed": seed,
            "case_id": case_id,
            "checks": checks,
            "passed": (passed := all(checks.values())),
            "status": "passed" if passed else "failed",
            "duration_seconds": 0,
        }
        for seed, case_id, checks in cases
    ]
    document["seeds"] = sorted({case["seed"] for case in document["cases"]})
    names = document["cases"][0]["checks"]
    document["dimensions"] = {name: {"weight": 1 / len(names)} for name in names}
    return with_totals(document)


def _smallest_cases() -> Json:
    return _of_bare_cases((1, f"{number:x}", {"a": True}) for number in range(651_000))


def _a_seed_each() -> Json:
    return _of_bare_cases((number, "a", {"a": True}) for number in range(590_000))


def _distinct_outcomes() -> Json:
    return _of_bare_cases(
        (1, f"{number:x}", {chr(ord("a") + bit): bool(number >> bit & 1) for bit in range(18)})
        for number in range(250_000)
    )


def _alone(document: Json) -> Files:
    return {"evaluation.json": _minified(document)}


def _against_itself(document: Json) -> Files:
    return {name: _minified(each) for name, each in comparison_files(document, document).items()}


def _four_times_with_no_summary(document: Json) -> Files:
    text = _minified(document)
    return {
        "repetition.json": "",
        **{f"attempts/{number:04}/evaluation.json": text for number in range(1, 5)},
    }


def _most_executions() -> Files:
    attempt = make_evaluation(random.Random(0), SMALL, seeds=range(100), cases_per_seed=1_000)
    return suite_files("Most", [Job("only", [attempt])])


def _suite_with(name: str, text: str) -> Files:
    return small_suite(random.Random(0), BRIEF) | {name: text}


VALID: dict[str, Callable[[], Files]] = {
    "smallest-cases": lambda: _alone(_smallest_cases()),
    "smallest-cases-compared": lambda: _against_itself(_smallest_cases()),
    "a-seed-for-each-case": lambda: _alone(_a_seed_each()),
    "a-seed-for-each-case-compared": lambda: _against_itself(_a_seed_each()),
    "long-case-ids": lambda: _alone(_of_bare_cases((1, f"{n:1000}", {"a": True}) for n in range(61_000))),
    "distinct-outcomes": lambda: _alone(_distinct_outcomes()),
    "distinct-outcomes-compared": lambda: _against_itself(_distinct_outcomes()),
    "most-case-executions": _most_executions,
    "largest-file": lambda: {"evaluation.json": _minified(_evaluation()).ljust(_LARGEST)},
    "keys-in-a-trace": lambda: with_trace(_object(100_000)),
    "string-in-a-trace": lambda: with_trace(f'"{"x" * 60 * MIB}"'),
    "string-in-an-error": lambda: spliced(json.dumps("a\n" * 20 * MIB), "error", in_case=True),
    "deep-trace": lambda: with_trace("[" * 900 + "]" * 900),
    "zeros-in-a-trace": lambda: with_trace(_array("0")),
    "arrays-in-a-trace": lambda: with_trace(_array("[]")),
}

# Each with the code of its first finding.
REFUSED: dict[str, tuple[str, Callable[[], Files]]] = {
    "smallest-cases-repeated": ("FILE_EMPTY", lambda: _four_times_with_no_summary(_smallest_cases())),
    "distinct-outcomes-repeated": ("FILE_EMPTY", lambda: _four_times_with_no_summary(_distinct_outcomes())),
    "empty-cases": ("MEMBER_MISSING", lambda: spliced(_array("{}"), "cases")),
    "long-integer": ("LIMIT_EXCEEDED", lambda: with_trace("9" * _FILL)),
    "deepest-trace": ("LIMIT_EXCEEDED", lambda: with_trace("[" * _FILL)),
    "most-keys": ("LIMIT_EXCEEDED", lambda: with_trace(_object(5_000_000))),
    "long-key": ("LIMIT_EXCEEDED", lambda: with_trace(f'{{"{"k" * _FILL}":0}}')),
    "long-case-id": ("LIMIT_EXCEEDED", lambda: spliced(f'"{"x" * _FILL}"', "case_id", in_case=True)),
    "most-seeds": ("LIMIT_EXCEEDED", lambda: spliced(_array("0"), "seeds")),
    "arrays-as-seeds": ("LIMIT_EXCEEDED", lambda: spliced(f"[{'[],' * 2 * MIB}0]", "seeds")),
    "xml-elements": ("LIMIT_EXCEEDED", lambda: _suite_with("junit.xml", f"<a>{'<a/>' * (MIB - 2)}</a>")),
    "xml-attributes": (
        "LIMIT_EXCEEDED",
        lambda: _suite_with("junit.xml", "<a" + "".join(f" a{n:x}=''" for n in range(380_000)) + "/>"),
    ),
    "toml-dotted-key": ("LIMIT_EXCEEDED", lambda: _suite_with("suite.toml", "a." * 10_000 + "a = 1\n")),
    "toml-dotted-keys": (
        "LIMIT_EXCEEDED",
        lambda: _suite_with("suite.toml", "".join(f"k{n}{'.a' * 17} = 1\n" for n in range(22_000))),
    ),
    "toml-nesting": ("LIMIT_EXCEEDED", lambda: _suite_with("suite.toml", f"a = {'[' * 5000}{']' * 5000}\n")),
    "toml-long-integer": ("TOML_SYNTAX", lambda: _suite_with("suite.toml", f"a = {'9' * 5000}\n")),
}
