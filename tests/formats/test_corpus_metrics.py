"""Metrics that are functions of sums, against sacreBLEU and against their definitions."""

import math
import random
import statistics
from functools import partial

import pytest

from stream_verify._core.case_values import RunningSums
from stream_verify._formats import corpus_metrics as corpus
from stream_verify._formats import translation_metrics as translation

WORDS = "the cat sat on 1,200.5 3-4 it's (a) é 東京 &amp;lt; &quot; <skipped> . , - !"
PIECES = [*WORDS.split(), "-\n", "\n", ""]


def figure(rows, of_sums, terms=corpus.numbered_terms):
    return RunningSums(len(rows[0]), [cell for row in rows for cell in row], terms, of_sums).overall()


def test_bleu_and_chrf_are_those_of_sacrebleu():
    sacrebleu, rng = pytest.importorskip("sacrebleu"), random.Random(0)
    chrf_plus_plus = partial(translation.chrf_counts, with_words=True)
    for _ in range(150):
        references = [rng.choices(PIECES, k=rng.randint(0, 12)) for _ in range(rng.randint(1, 4))]
        kept = rng.random()
        predictions = [
            [word for word in words if rng.random() < kept] + rng.sample(PIECES, 1) for words in references
        ]
        references, predictions = (
            ["".join(word + rng.choice([" ", " ", " ", ""]) for word in words) for words in side]
            for side in (references, predictions)
        )
        for counts, of_sums, theirs in (
            (translation.bleu_counts, translation.bleu, sacrebleu.corpus_bleu),
            (translation.chrf_counts, translation.chrf, sacrebleu.corpus_chrf),
            (chrf_plus_plus, translation.chrf, partial(sacrebleu.corpus_chrf, word_order=2)),
        ):
            ours = figure(list(map(counts, references, predictions)), of_sums)
            assert ours == pytest.approx(theirs(predictions, [references]).score, abs=1e-9), (
                references,
                predictions,
            )


def test_the_matthews_correlation_of_two_classes_is_pearsons():
    rng = random.Random(0)
    rows = [(rng.randrange(2), rng.randrange(2)) for _ in range(50)]
    expected = statistics.correlation(*zip(*rows, strict=True))
    assert figure(rows, corpus.matthews_correlation, corpus.label_terms) == pytest.approx(expected)


@pytest.mark.parametrize(
    "of_sums",
    [corpus.binary_f1, corpus.weighted_f1, corpus.matthews_correlation, translation.bleu, translation.chrf],
)
def test_no_cases_give_0(of_sums):
    assert of_sums({}) == 0


def test_a_perplexity_too_large_for_a_float_is_infinite():
    assert figure([(-1000, 1)], corpus.perplexity) == figure([(-1, 0)], corpus.perplexity) == math.inf
