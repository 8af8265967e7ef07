"""The rules that follow a line's values back to its responses."""

import copy

import pytest

from large_fixtures.lm_eval_runs import WORD_PROBLEMS, make_line
from stream_verify._formats import patterns
from stream_verify._formats.lm_eval import limits
from tests.evidence import GONE, change
from tests.formats.lm_eval.runs import Run, choices, word_problems

rule = pytest.mark.rule
WORDS = [("q", " é"), ("q", " long")]
DIGITS = [("q", " 1"), ("q", " 0")]
IN_PROMPTS = [("a", " ends"), ("b", " ends")]
LIKELY_FIRST = [["-2", "True"], ["-3", "False"]]
WINOGRANDE = (
    'def doc_to_text(doc):\n    answer_to_num = {"1": 0, "2": 1}\n    return answer_to_num[doc["answer"]]\n'
)
EXPONENTIAL = "(a|aa)+$"


@pytest.fixture
def judge(verdict):
    """What is found about one line. Its figure has an aggregation that is not recomputed."""

    def findings(line, metric, options=None, version="0.4.13", **config):
        entry = {"metric": metric, "aggregation": "other", **(options or {})}
        run = Run(config={"metric_list": [entry], **config}, t=[line | {"metrics": [metric], metric: 0}])
        run.lines["t"] = [line | {"metrics": [metric]}]
        found = verdict(run.as_release(version)).findings
        ignored = ("NOTHING_CHECKED", "METRIC_NOT_CHECKED")
        codes = [f"{f.severity} {f.code}" for f in found if f.code not in ignored]
        return codes[0] if codes else "follows"

    return findings


UNEXPLAINED, TAKEN = "error SCORE_UNEXPLAINED", "note SCORES_NOT_CHECKED"
NOT_CHECKED = "warning LINE_NOT_CHECKED"


def choice(target, requests, responses, metric, value, doc=None):
    return make_line(0, doc or {}, target, requests, responses, {metric: value})


@rule("L20")
@pytest.mark.parametrize(
    ("target", "requests", "responses", "metric", "right", "wrong"),
    [
        ("0", WORDS, LIKELY_FIRST, "acc", 1, 0),
        ("long", WORDS, LIKELY_FIRST, "acc", 0, 1),
        ("[0, 1]", WORDS, LIKELY_FIRST, "acc", "True", 0),
        ("True", WORDS, LIKELY_FIRST, "acc", 0, 1),
        ("neither", WORDS, LIKELY_FIRST, "acc", 0, 1),
        ("1", WORDS, [["-2", "False"], ["nan", "False"]], "acc", 1, 0),
        ("0", WORDS, [["-2", "False"], ["-2", "False"]], "acc", 1, 0),
        ("0", [("q",), ("q",)], LIKELY_FIRST, "acc", 1, 0),
        ("1", WORDS, LIKELY_FIRST, "acc_norm", 1, 0),
        ("0", WORDS, [["-1", "False"], ["-3", "False"]], "acc_bytes", 1, 0),
        ("0", WORDS, LIKELY_FIRST, "exact_match", 1, 0),
        ("1", WORDS, LIKELY_FIRST, "f1", [1, 0], [1, 1]),
        ("-1", WORDS, LIKELY_FIRST, "mcc", [-1, 0], [0, 0]),
        ("7", WORDS, LIKELY_FIRST, "mcc", [-100, 0], [7, 0]),
        ("-1", WORDS, [["-2", "False"], ["-3", "True"]], "exact_match", 1, 0.5),
        ("1", WORDS, LIKELY_FIRST, "brier_score", [1, "[0.73105858 0.26894142]"], [1, "[0.731 0.269]"]),
        ("1", WORDS * 2, [*LIKELY_FIRST, ["-1", "False"], ["-9", "False"]], "acc_mutual_info", 1, 0),
    ],
)
def test_a_choice(judge, target, requests, responses, metric, right, wrong):
    lines = (choice(target, requests, responses, metric, value) for value in (right, wrong))
    assert [judge(line, metric, output_type="multiple_choice") for line in lines] == ["follows", UNEXPLAINED]


@rule("L20")
@pytest.mark.parametrize(("field", "expected"), [(1, UNEXPLAINED), ("1", "follows"), (None, "follows")])
def test_a_number_is_a_choices_text_unless_the_document_has_an_index(judge, field, expected):
    assert judge(choice("1", DIGITS, LIKELY_FIRST, "acc", 1, {"answer": field}), "acc") == expected


@rule("L20")
@pytest.mark.parametrize("source", ["gold", "{{ gold }}", 1, WINOGRANDE])
def test_choices_in_the_prompts(judge, source):
    lines = (
        choice("ends", IN_PROMPTS, LIKELY_FIRST, "acc", value, {"gold": 1, "answer": "2"}) for value in (0, 1)
    )
    assert [judge(line, "acc", doc_to_text=source) for line in lines] == ["follows", UNEXPLAINED]


@pytest.mark.parametrize(
    ("metric", "source", "expected"),
    [
        *((metric, "def gold(doc): ...", TAKEN) for metric in ("acc", "exact_match", "f1", "brier_score")),
        ("acc", "{{ gold - 1 }}", TAKEN),
        ("acc_norm", "gold", TAKEN),
        ("other", "gold", TAKEN),
        ("acc", "Question: {{ q }} Answer:", NOT_CHECKED),
    ],
)
def test_choices_in_the_prompts_that_cannot_be_scored_again(judge, metric, source, expected):
    line = choice("ends", IN_PROMPTS, LIKELY_FIRST, metric, 1, {"gold": 1})
    assert judge(line, metric, doc_to_text=source, output_type="multiple_choice") == expected


@rule("L20")
@pytest.mark.parametrize(
    ("version", "requests", "expected"),
    [
        ("0.4.9", WORDS * 2, [UNEXPLAINED]),
        ("0.4.8", WORDS * 2, ["warning SCORE_UNEXPLAINED"]),
        ("0.4.4", [WORDS[0]] * 2 + [WORDS[1]] * 2, []),
    ],
)
def test_old_releases_take_every_other_response_for_mutual_information(verdict, version, requests, expected):
    responses = [[likelihood, "False"] for likelihood in ("-2", "-3", "-1", "-4")]
    line, metrics = (
        choice("long", requests, responses, "acc", 1),
        [{"metric": "acc"}, {"metric": "acc_mutual_info"}],
    )
    run = Run(config={"metric_list": metrics}, t=[line]).as_release(version)
    assert [f"{f.severity} {f.code}" for f in verdict(run).findings][:1] == expected


@rule("L21")
@pytest.mark.parametrize(
    ("output_type", "target", "response", "metric", "right", "wrong"),
    [
        ("loglikelihood", "é", ["-2", "True"], "acc", 1, 0),
        ("loglikelihood", "é", ["-2", "True"], "perplexity", -2, -1),
        ("loglikelihood_rolling", "é b\n", "-2", "word_perplexity", [-2, 3], [-2, 2]),
        ("loglikelihood_rolling", "é b\n", "-2", "bits_per_byte", [-2, 5], [-1, 5]),
    ],
)
def test_a_likelihood(judge, output_type, target, response, metric, right, wrong):
    lines = (choice(target, [("q", target)], [response], metric, value) for value in (right, wrong))
    assert [judge(line, metric, output_type=output_type) for line in lines] == ["follows", UNEXPLAINED]


def generated(target, answer, value, metric="exact_match", doc=None):
    return make_line(0, doc or {}, target, [("q", {})], [answer], {metric: value})


@rule("L22")
@pytest.mark.parametrize(
    ("target", "answer", "options", "value"),
    [
        ("a", "a", {}, 1),
        ("a", "a ", {}, 0),
        ("a", "a\0", {}, 1),
        ("É", "é", {"ignore_case": True}, 1),
        ("ß", "SS", {"ignore_case": True}, 0),
        ("İa", "İb", {"ignore_case": True}, 1),
        ("a.", "(a)", {"ignore_punctuation": True}, 1),
        ("a。", "a", {"ignore_punctuation": True}, 0),
        ("a1", "2a", {"ignore_numbers": True}, 1),
        ("so\n#### 1,200", "$1200.\n", {"regexes_to_ignore": [",", r"\$", "(?s).*#### ", r"\.$", "\n"]}, 1),
        ("Xa", "a", {"regexes_to_ignore": ["x"], "ignore_case": True}, 0),
    ],
)
def test_an_exact_match(judge, target, answer, options, value):
    lines = (generated(target, answer, each) for each in (value, 1 - value))
    assert [judge(line, "exact_match", options) for line in lines] == ["follows", UNEXPLAINED]


@rule("L22")
@pytest.mark.parametrize("aliases", [["x", "it's é\n\x00\u2028東"], ["it's é\n\x00\u2028東", "\"'\\", ""]])
def test_any_of_several_targets_will_do(judge, aliases):
    def outcome(answer, value, field):
        return judge(generated(str(aliases), answer, value, doc={"answer": field}), "exact_match")

    assert [outcome(aliases[1], value, aliases) for value in (1, 0)] == ["follows", UNEXPLAINED]
    assert [outcome(aliases[1], value, "text") for value in (1, 0)] == [UNEXPLAINED, "follows"]
    assert [outcome(aliases[1], value, None) for value in (1, 0)] == ["follows", "follows"]
    assert outcome("neither", 1, None) == UNEXPLAINED


@rule("L22")
@pytest.mark.parametrize(
    ("source", "expected"),
    [(["a", "b"], UNEXPLAINED), ("options", UNEXPLAINED), ("def choices(doc): ...", TAKEN)],
)
def test_a_target_that_is_an_index(judge, source, expected):
    line = generated("1", "b", 0, doc={"options": ["a", "b"]})
    assert judge(line, "exact_match", doc_to_choice=source) == expected


@rule("L22")
@pytest.mark.parametrize(
    ("pair", "expected"),
    [(["a", "b"], "follows"), (["a", "a"], UNEXPLAINED), (["b", "b"], UNEXPLAINED), ("ab", UNEXPLAINED)],
)
def test_the_pair_of_a_corpus_metric(judge, pair, expected):
    assert judge(generated("a", "b", pair, "bleu"), "bleu") == expected


def test_among_longer_targets_a_dotted_capital_i_does_not_match_itself(judge):
    line = generated(str(["İ", "longer"]), "İ", 0, doc={"answer": []})
    assert judge(line, "exact_match", {"ignore_case": True}) == "follows"


def test_a_pair_that_is_too_long_to_keep(judge):
    text = "a" * limits.VALUE_BYTES
    assert judge(generated("a", text, ["a", text], "chrf"), "chrf") == NOT_CHECKED


def test_a_function_named_like_a_builtin_metric_is_not_scored_again(judge):
    line, function = generated("a", "b", 1), {"metric": "def exact_match(references, predictions): ..."}
    assert judge(line, "exact_match", function) == TAKEN


def steps(*entries):
    entries = [{"function": entry} if type(entry) is str else entry for entry in (*entries, "take_first")]
    return [{"name": "none", "filter": entries}]


def regex(pattern, **options):
    return {"function": "regex", "regex_pattern": pattern, **options}


def by_choice(**options):
    return {"function": "multi_choice_regex", "regex_pattern": r"(\([A-Z]\))", **options}


def filtered(responses, answer, choices=("red", "reddish", "Blue!")):
    return generated(answer, answer, 1, doc={"choices": choices}) | {"resps": [responses]}


@rule("L23")
@pytest.mark.parametrize(
    ("entries", "responses", "answer"),
    [
        ([], ["a", "b"], "a"),
        (["majority_vote"], ["a", "b", "b", "a", "c"], "a"),
        ([{"function": "take_first_k", "k": 3}, "majority_vote"], ["a", "b", "b", "a", "a"], "b"),
        (["remove_whitespace", "uppercase"], [" é\n"], "É"),
        (["lowercase", {"function": "map", "mapping_dict": {"a": 1}}], ["A"], "1"),
        ([{"function": "map", "default_value": "?"}], ["A"], "?"),
        (["regex"], ["so #### -1,200.5 or #### 3"], "-1,200.5"),
        ([regex(r"(x)|(\d+ )", group_select=-1)], ["1 x 22 "], "22"),
        ([regex("(x)?(y)?z", fallback="?")], ["z"], "?"),
        ([regex("a( *)b")], ["ab"], ""),
        ([regex("x")], ["y"], "[invalid]"),
        ([regex("N")], ["None"], "[invalid]"),
        ([by_choice()], ["red, or (C)"], "(C)"),
        ([by_choice()], ["reddish, or red"], "(B)"),
        ([by_choice(group_select=-1)], ["reddish, or red"], "(A)"),
        ([by_choice(ignore_case=True, ignore_punctuation=True, regexes_to_ignore=["x"])], ["BL«UxE"], "(C)"),
        ([by_choice()], ["so: D, or:\n C"], "(C)"),
        ([by_choice()], ["none"], "[invalid]"),
    ],
)
def test_a_filter(judge, entries, responses, answer):
    lines = (filtered(responses, each) for each in (answer, f"{answer}0"))
    assert [judge(line, "exact_match", filter_list=steps(*entries)) for line in lines] == [
        "follows",
        UNEXPLAINED,
    ]


@rule("L23")
@pytest.mark.parametrize(
    ("entry", "response", "answer", "last_release", "next_release"),
    [
        ("remove_whitespace", " a ", "a ", "0.4.9", "0.4.11"),
        (by_choice(), "reddish", "(A)", "0.4.12", "0.4.13"),
    ],
)
def test_a_step_that_changed_between_releases(judge, entry, response, answer, last_release, next_release):
    line, config = filtered([response], answer), {"filter_list": steps(entry)}
    found = [judge(line, "exact_match", version=each, **config) for each in (last_release, next_release)]
    assert found == ["follows", UNEXPLAINED]


@pytest.mark.parametrize(("response", "options"), [("a" * 2000, ["a"]), ("a", ["", "a"]), ("a", ["b"] * 27)])
def test_choices_that_are_not_looked_for(judge, response, options):
    line = filtered([response], "(A)", options)
    assert judge(line, "exact_match", filter_list=steps(by_choice())) == NOT_CHECKED


@rule("L22")
def test_after_the_tasks_own_filter_the_answer_is_still_scored(judge):
    line, config = filtered(["anything"], "a"), {"filter_list": steps("custom")}
    assert judge(line, "exact_match", **config) == TAKEN
    assert judge(line | {"exact_match": 0}, "exact_match", **config) == UNEXPLAINED


def test_a_list_of_answers_is_not_scored_again(judge):
    line = generated("a", "a", 0.5) | {"resps": [["a", "B"]], "filtered_resps": [["a", "b"]]}
    assert (
        judge(line, "exact_match", filter_list=[{"name": "none", "filter": [{"function": "lowercase"}]}])
        == TAKEN
    )


@rule("L23")
@pytest.mark.parametrize("value", [GONE, None, "[18]", [18], [["18"]]])
def test_an_extracted_answer_of_another_shape_hides_nothing(judge, value):
    line = generated("7", "18", 1)
    change(line, "/filtered_resps", value)
    assert judge(line, "exact_match") == UNEXPLAINED


@rule("L20")
def test_a_line_that_cannot_be_read_does_not_hide_the_others(verdict):
    lines = choices(6)
    del lines[0]["resps"], lines[0]["filtered_resps"]
    for line in lines[3:]:
        line["acc"] = 1 - line["acc"]
    (error,) = (finding for finding in verdict(Run(t=lines)).findings if finding.severity == "error")
    assert (error.code, error.line, error.count) == ("SCORE_UNEXPLAINED", 4, 3)
    allowed = verdict(Run(t=lines), allow_unchecked=True)
    assert set(allowed.warnings) == {"SCORE_UNEXPLAINED", "LINE_NOT_CHECKED"}
    assert (allowed.runs["t"].scores_checked, allowed.runs["t"].scores_unchecked) == (2, 4)


def test_a_task_that_now_looks_like_a_class_has_another_grader(verdict):
    run = Run(t=choices())
    before = verdict(run).runs["t"].settings.grader
    run.claim({"/configs/t/doc_to_text": GONE, "/configs/t/doc_to_target": None})
    assert verdict(run).runs["t"].settings.grader == before | {"scored_by_class": True}


@pytest.mark.parametrize("member", ["doc_to_target", "output_type"])
def test_deleting_a_member_of_the_config_gives_no_pass(verdict, member):
    run = Run(t=[line | {"acc": 1.0} for line in choices()]).claim({f"/configs/t/{member}": GONE})
    assert verdict(run).errors == ["SCORE_UNEXPLAINED"]


def test_the_scores_of_a_tasks_own_code_are_taken_as_recorded(verdict):
    found = verdict(Run(config={"process_results": "def score(): ..."}, t=choices(3)))
    assert "3 of 3 scores" in found.finding("SCORES_NOT_CHECKED").message


def test_word_problems_are_followed_back_under_both_filters(verdict):
    found = verdict(Run(config=WORD_PROBLEMS, t=word_problems(40)))
    assert (found.findings, found.runs["t"].scores_checked) == ((), 80)


@pytest.mark.parametrize(
    "pointer", ["/filter_list/0/filter/0/regex_pattern", "/metric_list/0/regexes_to_ignore/0"]
)
def test_a_pattern_that_is_given_up_on_is_never_a_clean_pass(verdict, pointer):
    config = copy.deepcopy(WORD_PROBLEMS)
    change(config, pointer, "((a{999}){999}){999}")
    found = verdict(Run(config=config, t=word_problems()))
    assert (found.errors, found.warnings) == ([], ["LINE_NOT_CHECKED"])
    assert found.runs["t"].scores_unchecked >= 8


@rule("L22")
def test_a_costly_line_does_not_hide_a_contradiction_on_another(verdict, monkeypatch):
    monkeypatch.setattr(patterns, "RESERVE_SECONDS", 0.3)
    answers = ["a" * 80 + "b", "wrong"]
    lines = [generated("right", answer, 1) | {"doc_id": n} for n, answer in enumerate(answers)]
    metrics = [{"metric": "exact_match", "regexes_to_ignore": [EXPONENTIAL]}]
    found = verdict(Run(config={"metric_list": metrics}, t=lines))
    assert [(f.code, f.line) for f in found.findings] == [("SCORE_UNEXPLAINED", 2), ("LINE_NOT_CHECKED", 1)]


@rule("L20")
@pytest.mark.parametrize(
    ("changes", "errors"),
    [({}, ["SCORE_UNEXPLAINED"]), ({"/chat_template": ""}, []), ({"/model_name": GONE}, [])],
)
def test_only_a_chat_template_can_make_a_space_part_of_a_choice(verdict, changes, errors):
    # Per character the second is likelier, unless the spaces count.
    line = choice("0", [("q", " a"), ("q", " bbb")], [["-1", "False"], ["-2.5", "False"]], "acc_norm", 1)
    run = Run(config={"output_type": "multiple_choice", "metric_list": [{"metric": "acc_norm"}]}, t=[line])
    assert verdict(run.claim(changes)).errors == errors
