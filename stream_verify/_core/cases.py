"""The cases of a run, and each metric's values for them.

Cases are in ascending order of their keys. A case's *place* is its index in that order.
"""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from blake3 import blake3

PAGE_CASES = 4096  # in one `CasePage`
PAGE_BYTES = 512 * 1024  # of one page's keys, of which whoever takes the page makes several copies
QUESTION_BYTES = 16  # of a question's digest
TEXT_DIGEST_BYTES = 8  # of the digest of a prompt, a response or an answer

# A case's seed, or None in a format without seeds; and its ID. Within a run the seeds have one type,
# and so have the IDs.
CaseKey = tuple[int | None, str | int]


class Outcome(NamedTuple):
    """How one case went, over all its attempts. Cases that went alike may share one object."""

    status: str  # "passed" when every attempt passed, or else the word for what happened
    attempts: int
    attempts_failed: int | None  # None where a case has a value, but neither passes nor fails
    score: float | None
    # For each check, the share of attempts in which it passed. A function, because few callers need it.
    check_shares: Callable[[], Mapping[str, float]] = dict

    @property
    def failed_checks(self) -> list[str]:
        return sorted(name for name, share in self.check_shares().items() if share < 1)


class CasePage(NamedTuple):
    """Some thousands of consecutive cases, as parallel lists."""

    places: range
    seeds: list[int] | list[None]
    case_ids: list[str] | list[int]
    outcomes: list[Outcome]

    def distinct_outcomes(self) -> list[tuple[Outcome, int]]:
        """Each object in `outcomes`, with the number of cases that share it."""
        by_id = dict(zip(map(id, self.outcomes), self.outcomes, strict=True))
        return [(by_id[key], cases) for key, cases in Counter(map(id, self.outcomes)).items()]


class CaseText(NamedTuple):
    """The start of what was asked, expected and answered. It is read only when the user asks for it."""

    question: str | None
    target: str | None
    answer: str | None


class Cases:
    """What every format says about a run's cases. This class itself stands for a run that has none."""

    # Each of these has one digest for each case, end to end; or is empty, where the format has no such thing.
    questions = b""  # of the question and its target
    prompts = b""  # of what the model was sent
    # These two are read only on request.
    responses = b""  # of all that the model gave
    answers = b""  # of the answer that was taken from that, such as the choice

    def __len__(self) -> int:
        return 0

    def pages(self) -> Iterator[CasePage]:
        """Every case, in order."""
        return iter(())

    def keys(self, places: Sequence[int]) -> list[CaseKey]:
        return []

    def outcomes(self, places: Sequence[int]) -> list[Outcome]:
        return []

    def outcome_codes(self, places: Sequence[int]) -> Iterable[int]:
        """A number for each case. Those that have the same one went alike."""
        return places

    def check_weights(self) -> Mapping[str, float]:
        """What each named check counts for in the score."""
        return {}

    def error(self, place: int) -> str | None:
        """The first error that is recorded for a case. It is kept for at least the first `max_cases`."""
        return None

    def text(self, place: int) -> CaseText | None:
        """That of the case's worst attempt. None unless text was asked for, and the format has some."""
        return None


class RunningSums(NamedTuple):
    """A metric that is no mean, such as F1 or BLEU, as a function of sums to which each case adds.

    The functions must be ones that `pickle` can send to another process.
    """

    width: int
    cells: Sequence[float]  # `width` numbers for each case, end to end
    terms: Callable[[Sequence[float]], Iterable[tuple[Hashable, float]]]  # what one case adds to which sums
    figure: Callable[[Mapping[Hashable, float]], float]  # from the sums


class CaseValues(NamedTuple):
    """What one scorer or filter gave a run's cases. Several metrics can share it."""

    name: str  # unique in its run
    places: Sequence[int]  # of the cases that were scored, ascending
    # For each of those, over its scored attempts. None where one case has no value, as in a correlation.
    values: Sequence[float] | None
    # How the figure follows from `values`. It is `statistics.mean` itself for a mean, and None if not known.
    aggregate: Callable[[Sequence[float]], float] | None
    planned: int = 0  # attempts
    unscored: int = 0  # of those, how many errored, have no value or are missing
    is_share: bool = True  # Every value lies in 0 to 1.
    # The figure with every unscored attempt at 0, and at 1. None if there is none, or no such figure.
    bounds: tuple[float, float] | None = None
    # By place, the same two values of each scored case that has unscored attempts too
    partly_scored: Mapping[int, tuple[float, float]] = {}
    # Each case's number of scored attempts, where attempts weigh the same and cases do not
    weights: Sequence[int] | None = None
    sums: RunningSums | None = None  # with cells for each of `places`
    scope: Sequence[int] | None = None  # the places that it is about, ascending; None for all
    clusters: Sequence[int] | None = None  # for each case of the run, where the evidence declares them
    # For the share of one category: what it divides. A category that no case is in may have no metric.
    category_of: str | None = None


def json_texts(values: Sequence[object]) -> list[str]:
    """Each of some strings, integers or nulls as JSON, in which a line break is always escaped."""
    return json.dumps(values, ensure_ascii=False, separators=("\n", ""))[1:-1].split("\n")


def case_set_of(pages: Iterable[Iterable[list[str]]]) -> str | None:
    """The BLAKE3 of all the keys, in order, as one compact JSON array. None if there is no page.

    A page is the `json_texts` of each column of its keys.
    """
    digest, separator = blake3(), "["
    for columns in map(list, pages):
        # Each key becomes the parts `cell , cell ],[`, so that one join does a whole page.
        parts = [*[","] * (2 * len(columns) - 1), "],["] * len(columns[0])
        for place, texts in enumerate(columns):
            parts[2 * place :: 2 * len(columns)] = texts
        digest.update(f"{separator}[{''.join(parts).removesuffix(',[')}".encode())
        separator = ","
    return digest.update(b"]").hexdigest() if separator == "," else None
