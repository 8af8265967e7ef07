"""Mark runs that are too unlike to be compared, and runs that are too alike to be independent."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence

from stream_verify._core.findings import Finding, make_finding
from stream_verify._core.runs import Scalar
from stream_verify._core.text import count_of, describe_setting, name_some, quote
from stream_verify._engine.table.records import Mark
from stream_verify._engine.table.summary import RunSummary


class Likeness:
    """A difference that many tasks or models share is reported once, with their names."""

    def __init__(self) -> None:
        self.marks: defaultdict[tuple[str, str], set[Mark]] = defaultdict(set)  # by model and task
        self._tasks: defaultdict[tuple[str, tuple[str, ...], str], list[str]] = defaultdict(list)

    def compare(self, runs: Sequence[RunSummary]) -> RunSummary:
        """Take the runs of one task. Returns a run of the kind that most models have."""
        checked = [run for run in runs if run.figure and run.figure.checked]
        if not checked:
            return next((run for run in runs if run.figure), runs[0])
        usual = _usual(checked, lambda run: (run.questions, run.members, *_grader(run).items()))
        usual_settings = _usual(checked, lambda run: tuple(run.settings.candidate.items())).settings.candidate
        unlike: defaultdict[tuple[Mark, str], list[RunSummary]] = defaultdict(list)
        for run in checked:
            if (run.questions, run.members) != (usual.questions, usual.members):
                unlike["other_questions", _other_questions(run, usual)].append(run)
            if changes := _changes(_grader(run), _grader(usual)):
                unlike["other_grader", f"had another grader, so there is no rank: {changes}"].append(run)
            if changes := _changes(run.settings.candidate, usual_settings):
                unlike["other_settings", f"had other settings: {changes}"].append(run)
        for (mark, what), some in unlike.items():
            self._note("NOT_COMPARABLE", mark, some, what)
        self._note("SAME_ANSWER", "same_answer", [run for run in checked if run.has_one_answer], _SAME_ANSWER)
        by_responses: defaultdict[Hashable, list[RunSummary]] = defaultdict(list)
        for run in checked:
            by_responses[run.responses and (run.questions, run.responses)].append(run)
        for responses, some in by_responses.items():
            if responses and len({run.model for run in some}) > 1:
                self._note("RUN_COPIED", "copy", some, _COPY)
        return usual

    def _note(self, code: str, mark: Mark, runs: Sequence[RunSummary], what: str) -> None:
        for run in runs:
            self.marks[run.model, run.task].add(mark)
        if runs:
            self._tasks[code, tuple(dict.fromkeys(run.model for run in runs)), what].append(runs[0].task)

    def findings(self) -> Iterator[Finding]:
        for (code, models, what), tasks in sorted(
            self._tasks.items(), key=lambda item: item[0][0] != "RUN_COPIED"
        ):
            message = f"{names_of(models, 'model')} on {names_of(tasks, 'task')}: {what}"
            yield make_finding(code, "", message, severity="warning")


_SAME_ANSWER = "gave the same answer to every question"
_COPY = "gave the very same responses, so one may be a copy of another"


def shared_settings(runs: Sequence[RunSummary]) -> dict[str, Scalar]:
    """The settings with which all these runs produced their answers. Empty if there is only one run."""
    first, *others = [run.settings.candidate for run in runs if not run.members] or [{}]
    return {
        name: value
        for name, value in first.items()
        if others and all(other.get(name) == value for other in others)
    }


def names_of(names: Sequence[str], noun: str) -> str:
    listed = name_some(map(quote, names))
    return f"{count_of(len(names), noun)} ({listed})" if listed.endswith("...") else listed


def _usual(runs: Sequence[RunSummary], kind_of: Callable[[RunSummary], Hashable]) -> RunSummary:
    """Each model has one vote for each kind. Between equally many, the run with more cases is taken."""
    kinds = list(map(kind_of, runs))
    votes = Counter(kind for kind, _ in {(kind, run.model) for kind, run in zip(kinds, runs, strict=True)})
    weights = [(votes[kind], _cases(run)) for kind, run in zip(kinds, runs, strict=True)]
    return runs[weights.index(max(weights))]


def _cases(run: RunSummary) -> int:
    return run.scores.cases if run.scores else run.figure.cases if run.figure else 0


def _grader(run: RunSummary) -> Mapping[str, Scalar]:
    assert run.figure is not None
    direction = {True: "higher", False: "lower", None: "unknown"}[run.figure.higher_is_better]
    return {"metric": run.figure.metric, "better": direction, **run.settings.grader}


def _other_questions(run: RunSummary, usual: RunSummary) -> str:
    start = "had other questions, so there is no rank"
    if members := sorted({*run.members} ^ {*usual.members}):
        return f"{start}: the group differs in {name_some(map(quote, members))}"
    return (
        start
        if _cases(run) == _cases(usual)
        else f"{start}: {count_of(_cases(run), 'case')}, not {_cases(usual):,}"
    )


def _changes(settings: Mapping[str, Scalar], usual: Mapping[str, Scalar]) -> str:
    if settings == usual:
        return ""
    names: Iterable[str] = (name for name in {**usual, **settings} if settings.get(name) != usual.get(name))
    return "; ".join(
        f"{name} {describe_setting(settings.get(name))}, not {describe_setting(usual.get(name))}"
        for name in names
    )
