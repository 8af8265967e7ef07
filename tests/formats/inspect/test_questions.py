"""The digests of questions and answers, and their text."""

import pytest

from stream_verify._runs.texts import TextFile
from tests.evidence import change
from tests.formats.inspect.logs import as_eval, as_json, entry, make_log, plain_log

IMAGE = "data:image/png;base64," + "A" * 300_000
LONG = "Which of these is it? " * 50


def user(*content, **more):
    return {"role": "user", "content": list(content)} | more


def text(words):
    return {"type": "text", "text": words}


def picture(image):
    return {"type": "image", "image": image, "detail": "auto"}


def attached(image):
    return {"input": [user(picture("attachment://f00d"))], "attachments": {"f00d": image, "beef": "unused"}}


def one_sample(members):
    log = make_log([[1]], [entry("mean", 1)])
    log["samples"][0] |= members
    return log


@pytest.fixture
def question_sets(check_bytes, each_scanner):
    """Of two samples, one in each container."""
    return lambda first, second: (
        check_bytes(as_eval(one_sample(first))).run.question_set,
        check_bytes(as_json(one_sample(second)), "run.json").run.question_set,
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"input": LONG}, {"input": [{"id": "x", "role": "user", "content": LONG, "source": "input"}]}),
        (
            {"input": [user(text("Why?"), id="x")]},
            {"input": [{"content": "Why?", "role": "user", "id": "y"}]},
        ),
        ({"target": "é"}, {"target": ["é"], "choices": None}),
        ({"target": ["a", "b"]}, {"target": ["b", "a"]}),
        ({"choices": ["x", LONG, "z"], "target": "B"}, {"choices": [LONG, "z", "x"], "target": "A"}),
        ({"choices": ["x", "y", "z"], "target": "A, B"}, {"choices": ["z", "y", "x"], "target": ["BC"]}),
        ({"choices": ["B", "A"], "target": "A"}, {"choices": ["A", "B"], "target": "B"}),
        ({"choices": ["AB", "BA"], "target": "AB"}, {"choices": ["BA", "AB"], "target": "AB"}),
        ({"input": [user(picture(IMAGE))]}, attached(IMAGE)),
    ],
    ids=range(9),
)
def test_what_differs_between_runs_is_left_out(question_sets, first, second):
    one, other = question_sets(first, second)
    assert one is not None and one == other


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"input": LONG + "a"}, {"input": LONG + "b"}),
        ({"input": "a", "target": "bc"}, {"input": "ab", "target": "c"}),
        ({"input": [user("a")]}, {"input": [user("a", role="system")]}),
        ({"input": [user("a")]}, {"input": [user("a", tool_calls=[{"function": "f", "arguments": {}}])]}),
        ({"choices": ["x", "y"], "target": "A"}, {"choices": ["y", "x"], "target": "A"}),
        ({"choices": ["x", "y"], "target": "A"}, {"choices": ["x", "z"], "target": "A"}),
        (attached(IMAGE + "A"), attached(IMAGE + "B")),
    ],
    ids=range(7),
)
def test_any_other_change_shows(question_sets, first, second):
    one, other = question_sets(first, second)
    assert one != other


def test_the_question_set_does_not_depend_on_ids_or_order_or_on_showing_text(check):
    log = plain_log()
    for sample in log["samples"]:
        sample["input"] = f"Question {5 - sample['id']}?"
    assert check(log, texts=TextFile()).run.question_set == check(plain_log()).run.question_set


def reply(content):
    return {"output": {"choices": [{"message": {"content": content}}]}}


@pytest.mark.parametrize(
    ("members", "shown"),
    [
        ({"output": {"completion": "Yes."}}, ("Question 1?", "yes", "Yes.")),
        (reply([text("a"), {"type": "reasoning"}, text("b")]), ("Question 1?", "yes", "a\nb")),
        ({"choices": ["x", "y"], "target": ["B", "A"]} | reply("B"), ("Question 1?", "x, y", "B")),
        (
            {"input": [user("First"), user("No", role="assistant"), user(text("Look"), picture(IMAGE))]},
            ("Look\n(image)", "yes", ""),
        ),
        ({"input": LONG, "output": {}}, (LONG[:200] + "...", "yes", "")),
        (
            {"input": "x " * 90 + "https://me:hunter2hunter2@example.org"},
            ("x " * 90 + "https://***...", "yes", ""),
        ),
    ],
    ids=range(6),
)
def test_text_on_request(check, members, shown):
    assert check(one_sample(members), texts=TextFile()).run.cases.text(0) == shown
    assert check(one_sample(members)).run.cases.text(0) is None


def test_digests_of_responses_and_answers_on_request(check):
    def cases(completion, answer):
        log = change(
            one_sample({"output": {"completion": completion}}), "/samples/0/scores/grade/answer", answer
        )
        assert check(log).run.cases.responses == b""
        return check(log, with_responses=True).run.cases

    first, reworded, other = cases("It is 4", "4"), cases("Surely 4", "4"), cases("It is 4", None)
    assert first.responses == other.responses != reworded.responses
    assert first.answers == reworded.answers != other.answers
