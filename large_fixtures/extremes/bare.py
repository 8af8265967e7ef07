"""Evaluations of nearly 64 MiB, whose cases hold nothing but what the rules read."""

import random
from collections.abc import Iterable
from itertools import islice, product
from string import ascii_letters, digits

from large_fixtures.cases import Json
from large_fixtures.documents import with_totals
from large_fixtures.extremes.parts import small_evaluation

_NAMES = ["".join(letters) for letters in islice(product(ascii_letters + digits, repeat=3), 20_000)]


def of_cases(cases: Iterable[tuple[int, str, dict[str, bool]]]) -> Json:
    document = small_evaluation()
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
    names = dict.fromkeys(name for case in document["cases"] for name in case["checks"])
    document["dimensions"] = {name: {"weight": int(place == 0)} for place, name in enumerate(names)}
    return with_totals(document)


def _with_checks(checks: Iterable[dict[str, bool]]) -> Json:
    return of_cases((1, f"{number:x}", each) for number, each in enumerate(checks))


def smallest_cases() -> Json:
    return _with_checks([{"a": True}] * 651_000)


def with_ids(pattern: str, count: int, seed: int = 1, *, passed: bool = True) -> Json:
    return of_cases((seed, pattern.format(number), {"a": passed}) for number in range(count))


def a_seed_each(count: int = 590_000) -> Json:
    return of_cases((number, "a", {"a": True}) for number in range(count))


def distinct_outcomes(count: int = 250_000, *, flipped: bool = False) -> Json:
    return _with_checks(
        {ascii_letters[bit]: bool(number >> bit & 1) != flipped for bit in range(18)}
        for number in range(count)
    )


def distinct_errors(count: int, *, passed: bool = False) -> Json:
    """The smallest cases that no two of share an outcome, nor the plain spelling of an ID."""
    document = of_cases((1, f"{number:x}\n", {_NAMES[number % 2_000]: passed}) for number in range(count))
    for number, case in enumerate(document["cases"]):
        case["error"] = number // 2_000
    return document


def sets_of_checks(count: int, size: int = 2) -> Json:
    rng = random.Random(0)
    return _with_checks(dict.fromkeys(rng.sample(_NAMES, size), False) for _ in range(count))


def most_checks(count: int, passing: float = 0.5, width: int = len(_NAMES)) -> Json:
    rng = random.Random(0)
    return _with_checks({name: rng.random() < passing for name in _NAMES[:width]} for _ in range(count))


def colliding_outcomes(count: int) -> Json:
    """Python hashes an integer modulo 2**61 - 1, where a check counts like the one 61 places on."""

    def checks(number: int) -> dict[str, bool]:
        bits = [bool(number >> bit & 1) for bit in range(12)]
        return dict(zip(sorted(_NAMES[:73]), [*bits, *[True] * 49, *(not bit for bit in bits)], strict=True))

    return _with_checks(map(checks, range(count)))
