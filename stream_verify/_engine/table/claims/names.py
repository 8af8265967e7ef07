"""What the label of a published row or column stands for. Every word of it must be known."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Literal, NamedTuple

from stream_verify._core.findings import UsageError
from stream_verify._core.text import quote, shorten

_MOST_WORDS = 40
_MOST_HINTS = 200
_LEAST_LIKENESS = 0.3  # of a hint to its label, from 0 to 1
Averaging = Literal["either", "plain", "weighted"]


class Meaning(NamedTuple):
    model: str | None = None
    task: str | None = None
    metric: frozenset[str] = frozenset()  # parts of a metric's name, as `metric_parts` gives them
    average: Averaging | None = None
    shots: int | None = None
    is_margin: bool = False  # a standard error, in a column of its own
    is_percent: bool = False
    is_description: bool = False  # such as a number of parameters, which no evidence can show
    is_ignored: bool = False
    doubt: str | None = None  # why it could mean two things

    @property
    def has_subject(self) -> bool:
        return bool(self.model or self.task or self.average or self.doubt)

    def joined(self, other: Meaning) -> Meaning:
        doubt = self.doubt or other.doubt
        for ours, theirs in ((self.model, other.model), (self.task, other.task)):
            if ours and theirs and ours != theirs:
                doubt = doubt or f"names both {quote(ours)} and {quote(theirs)}"
        return Meaning(
            self.model or other.model,
            self.task or other.task,
            self.metric | other.metric,
            other.average if self.average in (None, "either") and other.average else self.average,
            other.shots if self.shots is None else self.shots,
            self.is_margin or other.is_margin,
            self.is_percent or other.is_percent,
            self.is_description or other.is_description,
            self.is_ignored or other.is_ignored,
            doubt,
        )


def _each(words: str, meaning: Meaning) -> dict[str, Meaning]:
    return dict.fromkeys(words.split(), meaning)


_VOCABULARY = {
    **_each(
        "score scores value values result results ours thismodel accuracy performance all tasks of", Meaning()
    ),
    **_each("average averages avg mean overall total", Meaning(average="either")),
    **_each("macro unweighted plain simple", Meaning(average="plain")),
    **_each("micro weighted", Meaning(average="weighted")),
    **_each("± stderr se sem standarderror stderror", Meaning(is_margin=True)),
    **_each("% percent pct", Meaning(is_percent=True)),
    "zeroshot": Meaning(shots=0),
}
_SYNONYMS = {"accuracy": "acc", "em": "exactmatch", "ppl": "perplexity"}
# A label is a description if it has a word of the first kind, and only words of these two kinds.
_DESCRIPTIONS = """
    param params parameter parameters hyperparameter hyperparameters hyper
    setting settings config configuration
    size context ctx token tokens vocab vocabulary layer layers head heads hidden dim dimension experts
    learning lr batch epoch epochs step steps warmup decay dropout optimizer seed temperature bits
    rank # no id index version date year released exported generated license licence sequence seq
    n cases samples examples questions documents unscored attempts shot shots fewshot low high worst
    memory vram ram gpu gpus flops cost price
"""
_DESCRIPTION_EXTRAS = """
    b m k t gb billion billions million millions model total active activated training train
    number num of count length len window max rate weight attention kv release in per usd
"""
_COLUMN_ROLES = {
    **dict.fromkeys(["model", "models", "modelname", "system", "agent", "method", "checkpoint"], "name"),
    **dict.fromkeys(["task", "tasks", "benchmark", "benchmarks", "dataset", "eval", "groups"], "name"),
    **dict.fromkeys(["metric", "metrics", "filter", "scorer"], "name"),
    **dict.fromkeys(["shot", "shots", "nshot", "#shots", "#shot", "fewshot", "numfewshot"], "shots"),
    **dict.fromkeys(["category", "capability", "domain", "type", "area", "notes", "note", "path"], "aside"),
    **dict.fromkeys(["description", "source", "link", "comment", "comments", "marks"], "aside"),
}


def _words(text: str) -> list[str]:
    """A plus is a word, since HumanEval+ is not HumanEval."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("+/-", "±").replace("+", " plus ")
    return re.findall(r"[^\W\d_]+|\d+|[%±#]", folded)


def _key(words: Sequence[str]) -> str:
    """Punctuation counts only between digits, where it tells 1.5B from 15B."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def key_of(text: str) -> str:
    return _key(_words(text))


def metric_parts(name: str) -> frozenset[str]:
    """Such as the scorer and the metric, or the metric and its filter."""
    keys = map(key_of, re.split("[,/]", name))
    return frozenset(_SYNONYMS.get(key, key) for key in keys if key)


def column_role(header: str) -> str | None:
    """Whether a column holds names that must be known, numbers of examples, or mere remarks."""
    return _COLUMN_ROLES.get(key_of(header))


def is_description(label: str) -> bool:
    words, descriptions = set(_words(label)), _DESCRIPTIONS.split()
    return not words.isdisjoint(descriptions) and words <= {*descriptions, *_DESCRIPTION_EXTRAS.split()}


def _without_prefixes(name: str) -> list[str]:
    """`hf/acme/Large-8B` is also `acme/Large-8B` and `Large-8B`, and `agent__acme/8B` is `agent 8B`."""
    ends = [name[separator.end() :] for separator in re.finditer("/|__", name.rstrip("/"))]
    first, separator, rest = name.partition("__")
    return [*ends, f"{first} {rest.rpartition('/')[2]}"] if separator else ends


class Names:
    """The names in the evidence, with what the receiver said of the labels that are spelt otherwise."""

    def __init__(
        self,
        models: Iterable[str],
        tasks: Iterable[str],
        metrics: Iterable[str],
        aliases: Mapping[str, str],
        ignored: Iterable[str],
    ) -> None:
        subjects = [*(Meaning(model=name) for name in models), *(Meaning(task=name) for name in tasks)]
        self._exact = _index((_name(subject), subject) for subject in subjects)
        self._subjects = {  # A whole name comes before the end of a longer one.
            **_index((key_of(end), one) for one in subjects for end in _without_prefixes(_name(one))),
            **_index((key_of(_name(subject)), subject) for subject in subjects),
        }
        self._subjects.pop("", None)
        self._metric_words = sorted({word for name in metrics for word in re.split("[,/]", name)})
        parts = {
            part: Meaning(metric=frozenset([part]))
            for word in self._metric_words
            for part in metric_parts(word)
        }
        synonyms = {word: parts[usual] for word, usual in _SYNONYMS.items() if usual in parts}
        # These words keep their usual sense even where a metric has the same name.
        usual = {word: _VOCABULARY[word] for word in ("mean", "stderr", "accuracy", "score", "all")}
        self._terms = _VOCABULARY | parts | synonyms | usual | self._subjects
        self._hints: dict[str, str] = {}
        self._ignored = set(map(key_of, ignored))
        self._aliases: dict[str, Meaning] = {}
        self._aliases = {key_of(label): self._aliased(label, name) for label, name in aliases.items()}
        self._terms |= self._aliases

    def _aliased(self, label: str, name: str) -> Meaning:
        meaning = self.meaning(name)
        if meaning is None or meaning.doubt:
            why = (
                meaning.doubt if meaning else f"is no model, task or metric of the evidence{self.hint(name)}"
            )
            raise UsageError(f"--alias for {quote(label)}: {quote(name)} {why}")
        return meaning

    def is_ignored(self, label: str) -> bool:
        return bool(label) and key_of(label) in self._ignored

    def meaning(self, label: str) -> Meaning | None:
        if self.is_ignored(label):
            return Meaning(is_ignored=True)
        known = self._aliases.get(key_of(label)) or self._exact.get(label) or self._from_words(_words(label))
        # The label may have an organisation's prefix where the evidence has none.
        if known is None and "/" in label:
            known = self._from_words(_words(label.partition("/")[2]))
            known = known if known and known.model and "/" not in known.model else None
        return known or (Meaning(is_description=True) if is_description(label) else None)

    def _from_words(self, words: list[str]) -> Meaning | None:
        meaning, start = Meaning(), 0
        if len(words) > _MOST_WORDS:
            return None
        while start < len(words):
            for end in range(len(words), start, -1):
                if term := self._term(_key(words[start:end])):
                    meaning, start = meaning.joined(term), end
                    break
            else:
                return None
        return meaning._replace(average=None) if meaning.task else meaning  # "MMLU average" is that task.

    def _term(self, key: str) -> Meaning | None:
        shots = re.fullmatch(r"(\d{1,4})shots?", key)
        return self._terms.get(key) or (Meaning(shots=int(shots[1])) if shots else None)

    def mentioned(self, heading: str) -> Meaning:
        """The one model and the one task that a title or heading names, and whether it speaks of percent."""
        parts = heading.split()[:_MOST_WORDS]
        spans = (" ".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
        found = [
            one for key in map(key_of, spans) if (one := self._aliases.get(key) or self._subjects.get(key))
        ]
        models, tasks = {one.model for one in found} - {None}, {one.task for one in found} - {None}
        return Meaning(
            models.pop() if len(models) == 1 else None,
            tasks.pop() if len(tasks) == 1 else None,
            is_percent="%" in heading,
        )

    def hint(self, label: str) -> str:
        """Looking for the nearest name is slow, so only the first labels get one."""
        if label not in self._hints and len(self._hints) < _MOST_HINTS:
            task = self.mentioned(label).task
            known = [*self._exact, *(f"{task} {word}" for word in self._metric_words if task)]
            by_folded = {name.casefold(): name for name in known}
            nearest = get_close_matches(shorten(label).casefold(), by_folded, n=1, cutoff=_LEAST_LIKENESS)
            self._hints[label] = f"; the nearest is {quote(by_folded[nearest[0]])}" if nearest else ""
        return self._hints.get(label, "")


def _name(subject: Meaning) -> str:
    return subject.model or subject.task or ""


def _index(spellings: Iterable[tuple[str, Meaning]]) -> dict[str, Meaning]:
    found: defaultdict[str, dict[Meaning, None]] = defaultdict(dict)
    for spelling, subject in spellings:
        found[spelling][subject] = None
    return {spelling: _only(list(subjects)) for spelling, subjects in found.items()}


def _only(subjects: list[Meaning]) -> Meaning:
    if len(subjects) == 1:
        return subjects[0]
    names = (f"the {'model' if one.model else 'task'} {quote(_name(one))}" for one in subjects[:5])
    return Meaning(doubt=f"could be {' or '.join(names)}")
