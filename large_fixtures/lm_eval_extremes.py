"""The costliest lm-eval runs within the limits: one for each kind of work that the sender can multiply."""

import json
import random
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from large_fixtures.lm_eval_runs import (
    RESULTS,
    Json,
    make_line,
    multiple_choice_lines,
    samples_name,
    sha256,
    write_run,
)

_TAKE_FIRST = {"function": "take_first"}


def _line(doc_id: int, answer: str = "yes", filter: str = "none", **values: Any) -> Json:
    return make_line(doc_id, {"q": doc_id}, "yes", [("q", {})], [answer], values or {"m": 1}, filter)


def _write(folder: Path, lines: Iterable[Json], **config: Any) -> None:
    write_run(folder, {"t": lines}, config=config)


def _edit_results(folder: Path, edit: Callable[[Json], object]) -> None:
    edit(results := json.loads((folder / RESULTS).read_bytes()))
    (folder / RESULTS).write_text(json.dumps(results))


def _matching(*patterns: str) -> list[Json]:
    return [{"metric": "exact_match", "regexes_to_ignore": list(patterns)}]


def _deep_document(folder: Path) -> None:
    """With its indents, it prints as 570 MB. Its recorded hash is of something else, which is a warning."""
    _write(folder, [_line(0)])
    doc, samples = "[" * 190 + "0," * 1_500_000 + "0" + "]" * 190, folder / samples_name("t")
    samples.write_text(samples.read_text().replace('{"q": 0}', doc))


def _exponential_pattern(folder: Path) -> None:
    lines = (_line(n, f"{'a' * 60}{n}", exact_match=0) for n in range(5_000))
    _write(folder, lines, metric_list=_matching("(a|aa)+$"))


def _patterns_just_short_of_a_timeout(folder: Path) -> None:
    lines = (_line(n, f"{'a' * 1200}{n}", exact_match=0) for n in range(1_000))
    _write(folder, lines, metric_list=_matching(*(f"[^\\W\\d]*?x{n}" for n in range(100))))


def _patterns_that_are_costly_to_compile(folder: Path) -> None:
    names = [f"f{n}" for n in range(300)]
    steps = (
        [{"function": "regex", "regex_pattern": "(?i)" + "[\0-\uffff]" * 15 + f"|(yes)|{name}"}, _TAKE_FIRST]
        for name in names
    )
    filters = [{"name": name, "filter": each} for name, each in zip(names, steps, strict=True)]
    _write(folder, (_line(0, filter=name) for name in names), filter_list=filters)


def _filters_in_turn(folder: Path) -> None:
    _write(folder, (_line(n, filter=f"f{number}") for n in range(20) for number in range(500)))


def _many_metrics(folder: Path) -> None:
    rng = random.Random(0)
    _write(folder, (_line(n, **{f"m{number}": rng.random() for number in range(500)}) for n in range(500)))  # type: ignore[arg-type]


def _many_repeats(folder: Path) -> None:
    steps = [*[{"function": "lowercase"}] * 20, {"function": "majority_vote"}, _TAKE_FIRST]
    line = _line(0) | {"resps": [["yes", *map(str, range(200_000))]]}
    _write(folder, [line], filter_list=[{"name": "none", "filter": steps}])


def _many_choices(folder: Path) -> None:
    requests, responses = [("q", f" {n}") for n in range(30_000)], [["-1", "False"]] * 30_000
    _write(folder, [make_line(0, {}, "0", requests, responses, {"acc": 1, "acc_norm": 0})])


def _lines_that_cannot_be_scored_again(folder: Path) -> None:
    lines = multiple_choice_lines(random.Random(0), 10_000)
    _write(folder, (line | {"resps": [[None]], "filtered_resps": [None]} for line in lines))


def _long_translations(folder: Path) -> None:
    """Each line's counts are of 30,000 random characters. The figure is 100."""
    text = "".join(random.Random(0).choices("abcdefghijklmnopqrstuvwxyz., ", k=30_000))
    _write(
        folder,
        (
            _line(n, f"{n}{text}", chrf=0) | {"target": f"{n}{text}", "target_hash": sha256(f"{n}{text}")}
            for n in range(30)
        ),
    )
    lines = map(json.loads, (folder / samples_name("t")).read_text().splitlines())
    paired = (json.dumps(line | {"chrf": [line["target"]] * 2}) + "\n" for line in lines)
    (folder / samples_name("t")).write_text("".join(paired))
    _edit_results(folder, lambda results: results["results"]["t"].update({"chrf,none": 100}))
    _edit_results(folder, lambda results: results["configs"]["t"].update(metric_list=[{"metric": "chrf"}]))


def _many_tasks(folder: Path) -> None:
    write_run(folder, {f"t{n}": multiple_choice_lines(random.Random(n), 2) for n in range(10_000)})


def _groups_that_double(folder: Path) -> None:
    """Each level holds the next one twice, so the task would count 2 ** 40 times."""
    _write(folder, [_line(0)])
    groups = {f"{side}{n}": [f"a{n + 1}", f"b{n + 1}"] for n in range(40) for side in "ab"}
    _edit_results(folder, lambda results: results.update(group_subtasks=groups | {"a40": ["t"]}))


def _many_tiny_responses(folder: Path) -> None:
    _write(folder, [_line(0) | {"resps": [[]] * 3_000_000}])


Build = Callable[[Path], None]
# Each with the code of the error that it gives, or with "" if it verifies
EXTREMES: dict[str, tuple[str, Build]] = {
    "deep-document": ("", _deep_document),
    "exponential-pattern": ("", _exponential_pattern),
    "patterns-just-short-of-a-timeout": ("", _patterns_just_short_of_a_timeout),
    "patterns-that-are-costly-to-compile": ("", _patterns_that_are_costly_to_compile),
    "filters-in-turn": ("", _filters_in_turn),
    "many-metrics": ("", _many_metrics),
    "many-repeats": ("", _many_repeats),
    "many-choices": ("", _many_choices),
    "lines-that-cannot-be-scored-again": ("", _lines_that_cannot_be_scored_again),
    "long-translations": ("", _long_translations),
    "many-tasks": ("", _many_tasks),
    "groups-that-double": ("LIMIT_EXCEEDED", _groups_that_double),
    "many-tiny-responses": ("LIMIT_EXCEEDED", _many_tiny_responses),
}
